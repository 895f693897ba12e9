#include "app/medium_report.h"

#include "app/console.h"
#include "app/report.h"

#include <math.h>

static void describe_widths(p7_run *run, const p7_medium_file *file, const p7_grid *grid) {
  double least[3], most[3];
  for (int d = 0; d < 3; d++) {
    const double *width = file->width[d];
    least[d] = most[d] = width ? width[0] : 1;
    for (int64_t k = 1; width && k < grid->cells[d]; k++) {
      least[d] = fmin(least[d], width[k]);
      most[d] = fmax(most[d], width[k]);
    }
  }
  p7_report_set(run->report, "medium.least_widths",
                json_pack("[fff]", least[0], least[1], least[2]));
  p7_report_set(run->report, "medium.largest_widths",
                json_pack("[fff]", most[0], most[1], most[2]));
  p7_say(run, "Widths   x %.3g to %.3g, y %.3g to %.3g, z %.3g to %.3g", least[0], most[0],
         least[1], most[1], least[2], most[2]);
}

void p7_describe_medium(p7_run *run, const p7_medium_file *file, const p7_grid *grid,
                        const p7_medium_census *census) {
  if (census || p7_medium_file_has_widths(file))
    p7_report_set(run->report, "medium", json_object());
  if (p7_medium_file_has_widths(file))
    describe_widths(run, file, grid);
  if (!census)
    return;
  p7_report_set(run->report, "medium.solid_cells", json_integer(census->solid_cells));
  p7_report_set(run->report, "medium.shifted_cells", json_integer(census->shifted_cells));
  if (census->solid_cells > 0 || census->shifted_cells > 0)
    p7_say(run, "Cells    %s solid, %s with a shift", p7_count_word(census->solid_cells).text,
           p7_count_word(census->shifted_cells).text);
}
