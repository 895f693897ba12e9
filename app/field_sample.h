/* Small fields that vary as a coefficient file does. Calls are local, on a context of one rank. */
#ifndef P7_APP_FIELD_SAMPLE_H
#define P7_APP_FIELD_SAMPLE_H

#include "app/medium_file.h"

/* Pieces from all over the file, side by side. */
typedef struct {
  p7_grid shape;
  p7_medium_file file; /* its values are the pieces; its arrays belong to the context */
  p7_grid whole;
  p7_box window; /* from which samples are drawn */
} p7_tiles;

/* Reads no more than the largest sample of the grid needs, however large the file. */
p7_tiles p7_tiles_read(p7_context *ctx, const char *path, const p7_grid *grid);
/* Sets the window to the roughest of so many parts, whose rank is taken to need the most. */
void p7_tiles_focus(p7_tiles *tiles, const int parts[3]);
/* What stands in for the file on the grid `sample`. The caller closes it. */
p7_medium_file p7_tiles_draw(p7_context *ctx, const p7_tiles *tiles, const p7_grid *sample);

#endif
