/* The table of methods. A new preconditioner is a folder of its own and one row of methods.c. Calls
 * are local. */
#ifndef P7_DRIVER_METHODS_H
#define P7_DRIVER_METHODS_H

#include "solver/base/settings.h"
#include "solver/linalg/system.h"

/* What the automatic choices know of a system. */
typedef struct {
  bool stencil;      /* it has no matrix */
  bool can_assemble; /* a stencil whose matrix can be made */
  bool on_grid;      /* it is a stencil, or the matrix of a declared grid */
  bool stretched;    /* the matrix of a declared grid with cell widths */
  bool symmetric;
  bool one_sign; /* of the diagonal: with symmetry, the matrix may be definite */
  bool zero_diagonal;
  bool saddle;            /* the diagonal shows constraints */
  bool may_be_indefinite; /* it is symmetric and of one sign, but not diagonally dominant */
  bool indefinite;        /* the entries or CG have proved that */
  bool short_waves;       /* were it indefinite, multigrid would not resolve them */
  bool has_modes;         /* several unknowns per node, or a near-null space of the caller's */
  p7_character character;
  int64_t rows, nonzeros;
} p7_traits;

typedef enum {
  P7_ROLE_NAMED,      /* a value of --precond */
  P7_ROLE_LOW_MEMORY, /* tried, in the table's order, after a lack of memory */
  P7_ROLE_ASSEMBLED,  /* tried after a stencil's failure to converge */
  P7_ROLE_ROBUST      /* tried, in the table's order, after a failure to converge */
} p7_role;

typedef struct {
  const char *name;
  p7_role role;
  p7_precond precond; /* as which it is reported */
  /* Collective, with resolved settings; NULL for no preconditioner. */
  p7_preconditioner *(*create)(p7_context *ctx, const p7_settings *settings, p7_operator *op);
  void (*configure)(p7_settings *settings); /* makes the automatic choices; may be NULL */
  bool (*applies)(const p7_traits *traits); /* NULL: always */
  bool unsymmetric;                         /* even for a symmetric matrix, so it rules out CG */
  bool definite;                            /* even for an indefinite matrix, so it allows MINRES */
} p7_method_row;

extern const p7_method_row p7_methods[];
extern const int p7_method_count;

/* A row of the table, and what a failure has changed beside it. Zeroed, it is what was asked for.
 */
typedef struct {
  const p7_method_row *fallback;
  bool gmres;      /* CG or MINRES has failed with this preconditioner */
  bool all_double; /* single precision has */
  bool full_rank;  /* row sums that had passed for zero are taken as they are */
} p7_plan;

/* Whoever names a preconditioner, or one of its main parts, gets no other. */
bool p7_chooses_preconditioner(const p7_settings *asked, const p7_traits *traits);

const p7_method_row *p7_plan_row(const p7_settings *asked, const p7_traits *traits, p7_plan plan);
/* The settings with every automatic choice made. The Krylov method takes its flexible form once
 * `preconditioner`, which may be NULL, is known to need it. */
p7_settings p7_plan_settings(const p7_settings *asked, const p7_traits *traits, p7_plan plan,
                             const p7_preconditioner *preconditioner);

/* Refuses settings that contradict each other. */
void p7_settings_check(p7_context *ctx, const p7_settings *asked);

#endif
