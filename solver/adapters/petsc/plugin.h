/* The preconditioner type "poisson7" of PETSc: what the files of the plug-in share. */
#ifndef P7_PETSC_PLUGIN_H
#define P7_PETSC_PLUGIN_H

#include <petsc/private/pcimpl.h>
#include <poisson7_extended.h>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif
#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *p7_pc_items;
#else
typedef PetscOptionItems p7_pc_items;
#endif

typedef struct {
  p7_settings *named;     /* the user's options, without the plug-in's own defaults */
  p7_solver *solver;      /* from the first set-up on */
  bool stale;             /* the options have changed since the solver was created */
  bool on_device;         /* PETSc's matrix lies on the GPU that the solver computes on */
  bool ready;             /* the last set-up succeeded */
  bool symmetric;         /* an application is one fixed, symmetric operator */
  bool solves;            /* an application is a whole solve, not one cycle */
  bool has_warned;        /* that the Krylov method needs a symmetric preconditioner */
  Vec projected;          /* the input without its part in the null space */
  PetscObjectId modes_id; /* of the near-null space that the solver has; else 0 */
  struct {
    PetscInt dimension, count;
    PetscReal *values; /* point by point */
  } coordinates;
} p7_pc;

static inline bool p7_pc_is_named(const p7_pc *self, const char *name) {
  return p7_settings_origin(self->named, name) == P7_ORIGIN_NAMED;
}

/* Raises the failure of a collective call of the solver as an error of PETSc, on all ranks. */
#define P7_PC_CALL(pc, call) PetscCall(p7_pc_check(pc, call))

/* messages.c */
typedef struct {
  char text[2 * P7_MESSAGE_SIZE];
} p7_pc_text;
/* An option's name in PETSc's style, without a prefix: "-pc_poisson7_max_levels". */
p7_pc_text p7_pc_option_name(const char *name);
/* The text with each "--name" of the solver replaced by this instance's option. */
p7_pc_text p7_pc_translate(PC pc, const char *text);
PetscErrorCode p7_pc_check(PC pc, p7_status status);
/* A p7_log_function whose `user` is a PC. */
void p7_pc_log(void *user, p7_log_level level, const char *line);

/* options.c */
PetscErrorCode p7_pc_set_from_options(PC pc, p7_pc_items PetscOptionsObject);
bool p7_pc_is_on(const p7_pc *self, const char *flag);
/* Replaces the solver by one with the present options, placed where the matrix lies. */
PetscErrorCode p7_pc_create_solver(PC pc);

/* device.c */
/* Whether the matrix lies in the memory of a CUDA device. */
PetscErrorCode p7_pc_is_on_device(Mat matrix, bool *on_device);
/* Collective. Sets gpu-map to the devices that PETSc has chosen. */
PetscErrorCode p7_pc_follow_devices(PC pc, p7_settings *settings);
/* Waits for the work that PETSc has queued on its device. */
PetscErrorCode p7_pc_wait_for_device(void);

/* matrix.c */
/* `reuse`: only the values differ from the last matrix. */
PetscErrorCode p7_pc_give_matrix(PC pc, bool reuse);

/* modes.c */
PetscErrorCode p7_pc_set_coordinates(PC pc, PetscInt dimension, PetscInt count, PetscReal *values);
/* After the matrix: its block size, and its near-null space or the coordinates. */
PetscErrorCode p7_pc_give_modes(PC pc, bool reuse);

/* view.c */
PetscErrorCode p7_pc_view(PC pc, PetscViewer viewer);

#endif
