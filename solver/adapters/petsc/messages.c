/* The solver's errors and warnings, in PETSc's words. */
#include "plugin.h"

static void append(p7_pc_text *to, const char *text, size_t length) {
  const size_t used = strlen(to->text);
  snprintf(to->text + used, sizeof to->text - used, "%.*s", (int)length, text);
}

static void append_option(p7_pc_text *to, const char *prefix, const char *name, size_t length) {
  const size_t used = strlen(to->text);
  snprintf(to->text + used, sizeof to->text - used, "-%spc_poisson7_%.*s", prefix ? prefix : "",
           (int)length, name);
  for (char *letter = to->text + used + 1; *letter; letter++)
    *letter = *letter == '-' ? '_' : *letter;
}

static size_t name_length(const char *name) {
  return strspn(name, "abcdefghijklmnopqrstuvwxyz-");
}

p7_pc_text p7_pc_option_name(const char *name) {
  p7_pc_text option = {""};
  append_option(&option, NULL, name, strlen(name));
  return option;
}

p7_pc_text p7_pc_translate(PC pc, const char *text) {
  p7_pc_text translated = {""};
  for (const char *dashes; (dashes = strstr(text, "--"));) {
    const size_t length = name_length(dashes + 2);
    append(&translated, text, (size_t)(dashes - text));
    append_option(&translated, ((PetscObject)pc)->prefix, dashes + 2, length);
    text = dashes + 2 + length;
  }
  append(&translated, text, strlen(text));
  return translated;
}

PetscErrorCode p7_pc_check(PC pc, p7_status status) {
  const p7_pc *self = pc->data;
  const PetscErrorCode code = status == P7_BAD_INPUT       ? PETSC_ERR_ARG_WRONG
                              : status == P7_OUT_OF_MEMORY ? PETSC_ERR_MEM
                              : status == P7_NOT_CONVERGED ? PETSC_ERR_NOT_CONVERGED
                                                           : PETSC_ERR_LIB;
  PetscFunctionBegin;
  PetscCheck(status == P7_OK, PetscObjectComm((PetscObject)pc), code, "poisson7: %s",
             p7_pc_translate(pc, p7_solver_message(self->solver)).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A warning that begins with an option which the user did not give is about a plug-in's default. */
static bool concerns_default(const p7_pc *self, const char *line) {
  if (strncmp(line, "--", 2) != 0)
    return false;
  p7_word name;
  snprintf(name.text, sizeof name.text, "%.*s", (int)name_length(line + 2), line + 2);
  return !p7_pc_is_named(self, name.text);
}

void p7_pc_log(void *user, p7_log_level level, const char *line) {
  PC pc = user;
  if (level == P7_LOG_WARNING && !concerns_default(pc->data, line))
    (void)PetscFPrintf(PETSC_COMM_SELF, PETSC_STDERR, "poisson7: warning: %s\n",
                       p7_pc_translate(pc, line).text);
  else
    (void)PetscInfo(pc, "%s\n", p7_pc_translate(pc, line).text);
}
