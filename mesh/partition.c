#include "mesh/partition.h"

#include "solver/base/faces.h"

#include <string.h>

/* The cuts across an axis; a periodic one that is cut at all is cut at its ends too. */
static int cuts_across(const p7_grid *grid, int axis, int parts) {
  return parts > 1 && grid->boundary[axis] == P7_PERIODIC ? parts : parts - 1;
}

static double cut_surface(const p7_grid *grid, const int parts[3]) {
  double surface = 0;
  for (int d = 0; d < 3; d++)
    surface += cuts_across(grid, d, parts[d]) * (double)grid->cells[(d + 1) % 3] *
               (double)grid->cells[(d + 2) % 3];
  return surface;
}

/* Tries the factorings of `ranks` with the fewest parts along x first. False if none fits. */
static bool cut_among(p7_grid *grid, int ranks) {
  double least = INFINITY;
  for (int64_t x = 1; x <= P7_MIN(ranks, grid->cells[0]); x++) {
    if (ranks % x)
      continue;
    const int64_t rest = ranks / x;
    for (int64_t y = p7_divide_up(rest, P7_MIN(rest, grid->cells[2]));
         y <= P7_MIN(rest, grid->cells[1]); y++) {
      const int parts[3] = {(int)x, (int)y, (int)(rest / y)};
      if (rest % y == 0 && cut_surface(grid, parts) < least) {
        least = cut_surface(grid, parts);
        memcpy(grid->parts, parts, sizeof parts);
      }
    }
  }
  return least < INFINITY;
}

void p7_partition_choose(p7_grid *grid, int ranks) {
  const double cells = (double)grid->cells[0] * (double)grid->cells[1] * (double)grid->cells[2];
  int used = cells < ranks ? (int)cells : ranks;
  while (!cut_among(grid, used))
    used--;
}

void p7_partition_cubic(int ranks, int parts[3]) {
  int64_t least = INT64_MAX;
  for (int64_t x = 1; x * x * x <= ranks; x++)
    for (int64_t y = x; x * y * y <= ranks; y++) {
      const int64_t z = ranks / (x * y);
      if (x * y * z == ranks && x + y + z < least) {
        least = x + y + z;
        memcpy(parts, (int[]){(int)x, (int)y, (int)z}, 3 * sizeof *parts);
      }
    }
}

/* The sides of a box's line of cells beyond which a distinct neighbour lies. On a ring of two cells
 * both ways lead to the same neighbour, which counts once, as on an open line. */
static int open_sides(const p7_grid *grid, const p7_box *box, int axis) {
  if (grid->boundary[axis] == P7_PERIODIC && grid->cells[axis] > 2)
    return 2;
  return (box->first[axis] > 0) + (box->first[axis] + box->size[axis] < grid->cells[axis]);
}

static p7_mesh_size size_of_box(const p7_grid *grid, const p7_box *box) {
  p7_mesh_size size = {.rows = p7_box_cells(box), .entries = p7_box_cells(box)};
  for (int d = 0; d < 3 && size.rows; d++) {
    const int64_t face = size.rows / box->size[d];
    size.entries += 2 * (size.rows - face) + open_sides(grid, box, d) * face;
    if (box->size[d] < grid->cells[d])
      size.ghosts += open_sides(grid, box, d) * face;
  }
  return size;
}

bool p7_mesh_count(const p7_grid *grid, p7_mesh_size *size) {
  p7_box whole = {0};
  int64_t most_entries = 7;
  *size = (p7_mesh_size){0};
  for (int d = 0; d < 3; d++) {
    whole.size[d] = grid->cells[d];
    if (__builtin_mul_overflow(most_entries, grid->cells[d], &most_entries))
      return false;
  }
  *size = size_of_box(grid, &whole);
  return true;
}

p7_mesh_size p7_mesh_share(const p7_grid *grid, int rank) {
  const p7_box box = p7_grid_box(grid, rank);
  return size_of_box(grid, &box);
}

bool p7_mesh_is_singular(const p7_grid *grid) {
  return !p7_faces_hold(grid->boundary);
}
