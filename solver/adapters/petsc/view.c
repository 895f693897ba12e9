/* What -ksp_view shows. Rank 0 prints, and it always computes. */
#include "plugin.h"

static PetscErrorCode view_hierarchy(const p7_pc *self, PetscViewer viewer) {
  const p7_placement *placement = p7_solver_placement(self->solver);
  const p7_outcome *outcome = p7_solver_outcome(self->solver);
  p7_summary summary;
  PetscFunctionBegin;
  p7_solver_query(self->solver, &summary);
  PetscCall(PetscViewerASCIIPrintf(viewer, "  one application: %s, in %s precision\n",
                                   self->solves ? "a whole solve"
                                   : self->symmetric
                                       ? "a fixed symmetric operator"
                                       : "an operator that is not symmetric or not fixed",
                                   outcome->precision == P7_SINGLE ? "single" : "double"));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "  computes on the %s, on %d of %d ranks; PETSc's data is read on the %s\n",
      placement->on_gpu ? "GPU" : "CPU", placement->computing_ranks, placement->ranks,
      self->on_device ? "device" : "host"));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  last set-up: %s; peak memory of a rank: %s\n",
                                   outcome->reused ? "refreshed with new values" : "built anew",
                                   p7_bytes(summary.peak_bytes).text));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  block size: %d, near-null vectors: %d\n",
                                   outcome->block_size, outcome->modes));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  levels: %d, operator complexity: %.3f\n",
                                   summary.levels, summary.operator_complexity));
  for (int k = 0; k < outcome->level_count; k++) {
    const p7_level_facts *level = &outcome->levels[k];
    PetscCall(PetscViewerASCIIPrintf(viewer, "    level %d: rows=%lld, nonzeros=%lld, ranks=%d\n",
                                     k, (long long)level->rows, (long long)level->nonzeros,
                                     level->ranks));
  }
  for (int k = 0; k < outcome->fallback_count; k++)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  fallback: %s\n", outcome->fallbacks[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Those that the user gave, and those that the solver has chosen. */
static PetscErrorCode view_options(PC pc, PetscViewer viewer) {
  const p7_pc *self = pc->data;
  const p7_settings *settings = self->ready ? p7_solver_settings(self->solver) : self->named;
  const p7_option *option = NULL;
  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIPrintf(viewer, "  options given or chosen:\n"));
  for (int k = 0; (option = p7_settings_option(k)); k++) {
    char asked[P7_OPTION_TEXT_SIZE], value[P7_OPTION_TEXT_SIZE], name[P7_MESSAGE_SIZE];
    p7_settings_get(self->named, option->name, asked);
    p7_settings_get(settings, option->name, value);
    snprintf(name, sizeof name, "--%s", option->name);
    const bool chosen = strcmp(asked, value) != 0 && strcmp(option->name, "solver") != 0;
    if (chosen || p7_pc_is_named(self, option->name))
      PetscCall(
          PetscViewerASCIIPrintf(viewer, "    %s %s\n", p7_pc_translate(pc, name).text, value));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode p7_pc_view(PC pc, PetscViewer viewer) {
  const p7_pc *self = pc->data;
  PetscBool ascii = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (ascii && self->ready)
    PetscCall(view_hierarchy(self, viewer));
  if (ascii)
    PetscCall(view_options(pc, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}
