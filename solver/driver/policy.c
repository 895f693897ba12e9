#include "solver/driver/policy.h"

/* The first row of that role after the present one that applies, or NULL. A method that saves
 * memory leads to no robust one, which would need more. */
static const p7_method_row *next_row(const p7_traits *traits, const p7_method_row *present,
                                     p7_role role) {
  if (present && present->role != role)
    return NULL;
  for (const p7_method_row *row = present ? present + 1 : p7_methods;
       row < p7_methods + p7_method_count; row++)
    if (row->role == role && (!row->applies || row->applies(traits)))
      return row;
  return NULL;
}

/* GMRES always seems to gain, and CG on a stiff problem to lose, long before either ends. */
static void note_slow_plan(p7_policy *policy, p7_setback setback) {
  const bool better =
      setback.used_cg == policy->best.is_cg ? setback.rate > policy->best.rate : setback.used_cg;
  if (policy->best.exists && !better)
    return;
  policy->best.exists = true;
  policy->best.is_cg = setback.used_cg;
  policy->best.plan = policy->plan;
  policy->best.rate = setback.rate;
}

static p7_remedy change_method(const p7_settings *asked, const p7_traits *traits, p7_policy *policy,
                               p7_setback setback) {
  const p7_method_row *present = policy->plan.fallback;
  const bool saves_memory =
      setback.kind == P7_SETBACK_NO_MEMORY && !(present && present->role == P7_ROLE_ROBUST);
  if (!p7_chooses_preconditioner(asked, traits) || policy->best.resumed ||
      (!saves_memory && asked->krylov.method != P7_METHOD_AUTO))
    return P7_REMEDY_NONE;
  const p7_method_row *row =
      next_row(traits, present, saves_memory ? P7_ROLE_LOW_MEMORY : P7_ROLE_ROBUST);
  const bool full_rank = policy->plan.full_rank;
  if (row && setback.kind == P7_SETBACK_TOO_SLOW)
    note_slow_plan(policy, setback);
  if (row) {
    policy->plan = (p7_plan){.fallback = row};
  } else if (policy->best.exists && !saves_memory && setback.kind != P7_SETBACK_TOO_SLOW) {
    policy->plan = policy->best.plan;
    policy->best.resumed = true;
  } else {
    return P7_REMEDY_NONE;
  }
  policy->plan.full_rank = full_rank;
  return P7_REMEDY_METHOD;
}

/* The cheapest change that can help comes first. */
static p7_remedy choose(const p7_settings *asked, const p7_traits *traits, p7_policy *policy,
                        p7_setback setback) {
  p7_plan *plan = &policy->plan;
  const bool failed = setback.kind == P7_SETBACK_FAILED;
  if (setback.kind == P7_SETBACK_ROUNDING)
    return P7_REMEDY_NONE;
  if (setback.kind == P7_SETBACK_INDEFINITE)
    return P7_REMEDY_INDEFINITE;
  if (setback.refreshed)
    return P7_REMEDY_REBUILD;
  if (failed && setback.nearly_singular && !plan->full_rank) {
    plan->full_rank = true;
    return P7_REMEDY_FULL_RANK;
  }
  if (asked->no_fallback)
    return P7_REMEDY_NONE;
  if ((failed || setback.kind == P7_SETBACK_TOO_SLOW) && setback.single_at_fault &&
      !plan->all_double) {
    plan->all_double = true;
    return P7_REMEDY_DOUBLE;
  }
  if ((failed || setback.kind == P7_SETBACK_TOO_SLOW) && traits->can_assemble && !plan->fallback &&
      asked->precond != P7_PRECOND_NONE && asked->krylov.method == P7_METHOD_AUTO) {
    plan->fallback = next_row(traits, NULL, P7_ROLE_ASSEMBLED);
    return P7_REMEDY_METHOD;
  }
  /* The preconditioner may not be definite. */
  if (failed && (setback.used_cg || setback.used_minres) &&
      asked->krylov.method == P7_METHOD_AUTO && !traits->stencil) {
    plan->gmres = true;
    return P7_REMEDY_GMRES;
  }
  return change_method(asked, traits, policy, setback);
}

p7_decision p7_policy_next(const p7_settings *asked, const p7_traits *traits, p7_policy policy,
                           p7_setback setback) {
  const p7_remedy remedy = choose(asked, traits, &policy, setback);
  return (p7_decision){remedy, policy};
}
