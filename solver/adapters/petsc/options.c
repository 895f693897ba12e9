/* The solver's option table under PETSc's prefixes, and the defaults that suit PETSc. */
#include "plugin.h"

/* These belong to the solver's own Krylov method, which runs only if the option `solver` is named.
 */
static const char krylov_options[] = "tol|max-iters|fixed-iterations|single-vectors|norm|stop-rule|"
                                     "alt-tol|restart|idr-dimension";

bool p7_pc_is_on(const p7_pc *self, const char *flag) {
  char value[P7_OPTION_TEXT_SIZE];
  p7_settings_get(self->named, flag, value);
  return !strcmp(value, "yes");
}

static PetscErrorCode read_option(PC pc, p7_pc_items PetscOptionsObject, const p7_option *option) {
  p7_pc *self = pc->data;
  const p7_pc_text name = p7_pc_option_name(option->name);
  char before[P7_OPTION_TEXT_SIZE], text[P7_OPTION_TEXT_SIZE], help[P7_MESSAGE_SIZE];
  PetscBool given = PETSC_FALSE;
  PetscFunctionBegin;
  p7_settings_get(self->named, option->name, before);
  const bool was_named = p7_pc_is_named(self, option->name);
  snprintf(help, sizeof help, "%s%s%s", option->argument ? option->argument : "",
           option->argument ? ": " : "", option->help);
  const p7_pc_text explained = p7_pc_translate(pc, help);
  if (option->type == P7_OPTION_FLAG) {
    const bool on_by_default = !was_named && !strcmp(option->name, "all-double");
    PetscBool value = on_by_default || p7_pc_is_on(self, option->name) ? PETSC_TRUE : PETSC_FALSE;
    PetscCall(PetscOptionsBool(name.text, explained.text, "poisson7", value, &value, &given));
    snprintf(text, sizeof text, "%s", value ? "true" : "false");
  } else {
    PetscCall(PetscOptionsString(name.text, explained.text, "poisson7", before, text, sizeof text,
                                 &given));
  }
  if (!given)
    PetscFunctionReturn(PETSC_SUCCESS);
  const bool accepted = p7_settings_set(self->named, option->name, text) == P7_OK;
  snprintf(help, sizeof help, "--%s", p7_settings_message(self->named));
  PetscCheck(accepted, PetscObjectComm((PetscObject)pc), PETSC_ERR_ARG_WRONG, "poisson7: %s",
             p7_pc_translate(pc, help).text);
  p7_settings_get(self->named, option->name, text);
  self->stale |= !was_named || strcmp(text, before) != 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode p7_pc_set_from_options(PC pc, p7_pc_items PetscOptionsObject) {
  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "poisson7 options");
  for (int k = 0; p7_settings_option(k); k++)
    PetscCall(read_option(pc, PetscOptionsObject, p7_settings_option(k)));
  PetscOptionsHeadEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void set_default(p7_settings *settings, const char *name, const char *value) {
  if (p7_settings_origin(settings, name) != P7_ORIGIN_NAMED)
    p7_settings_set(settings, name, value);
}

/* PETSc's methods take the preconditioner to be linear. Under its default, GMRES, a cycle in single
 * precision would report residuals far below the true ones.
 *
 * A solver on a part of the ranks does not see the others, with which it shares cores and GPUs. */
static PetscErrorCode add_defaults(PC pc, p7_settings *settings) {
  const p7_pc *self = pc->data;
  PetscMPIInt ranks = 0, all_ranks = 0;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)pc), &ranks));
  PetscCallMPI(MPI_Comm_size(MPI_COMM_WORLD, &all_ranks));
  if (!self->solves)
    set_default(settings, "all-double", "true");
  if (ranks < all_ranks && !getenv("OMP_NUM_THREADS"))
    set_default(settings, "threads", "1");
  if (ranks < all_ranks && !self->on_device && !p7_pc_is_named(self, "gpu-map"))
    set_default(settings, "backend", "cpu");
  if (self->on_device) {
    set_default(settings, "share-gpu", "true");
    PetscCall(p7_pc_follow_devices(pc, settings));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void warn_of_krylov_options(const p7_pc *self) {
  p7_word name;
  for (int k = 0; (name = p7_choice_word(krylov_options, k)).text[0]; k++)
    if (p7_pc_is_named(self, name.text))
      p7_log(p7_solver_context(self->solver), P7_LOG_WARNING,
             "--%s is without effect unless --solver is given: PETSc's KSP runs the iteration",
             name.text);
}

PetscErrorCode p7_pc_create_solver(PC pc) {
  p7_pc *self = pc->data;
  PetscFunctionBegin;
  p7_solver_destroy(self->solver);
  self->solver = NULL;
  self->stale = true;
  self->solves = p7_pc_is_named(self, "solver");
  PetscCall(p7_pc_is_on_device(pc->pmat, &self->on_device));
  self->on_device &= !p7_pc_is_named(self, "gpu-map");
  p7_settings *settings = p7_settings_copy(self->named);
  PetscCheck(settings, PETSC_COMM_SELF, PETSC_ERR_MEM, "poisson7: %s", p7_settings_message(NULL));
  PetscCall(add_defaults(pc, settings));
  const p7_status status =
      p7_solver_create(PetscObjectComm((PetscObject)pc), settings, p7_pc_log, pc, &self->solver);
  p7_settings_destroy(settings);
  P7_PC_CALL(pc, status);
  const p7_placement *placement = p7_solver_placement(self->solver);
  self->on_device &= placement->on_gpu && placement->computing_ranks == placement->ranks;
  self->stale = self->has_warned = false;
  if (!self->solves)
    warn_of_krylov_options(self);
  PetscFunctionReturn(PETSC_SUCCESS);
}
