#include "app/manual.h"

#include "app/report.h"
#include "io/partition/scotch.h"
#include "p7_build.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_WIDTH = 96, HELP_INDENT = 30 };

static const char purpose[] = "Solves a 7-point Poisson problem, or a matrix from a file, with "
                              "multigrid and a Krylov method on GPUs or CPUs.";
static const char syntax[] =
    "Long options take --name value and --name=value; a flag may be given yes or no.";

typedef struct {
  const char *term, *meaning;
} entry;

static const entry examples[] = {
    {"mpirun -np 4 poisson7 -p 600 600 600", "The benchmark, split over four ranks"},
    {"mpirun -np 8 poisson7 -p 256 256 256 --weak -r 3 --json weak8.json",
     "One point of a weak-scaling study"},
    {"poisson7 -p 128 128 128 --coeff lognormal:1 --bc neumann --precond structured",
     "A variable coefficient between closed walls"},
    {"poisson7 -p 2000 2000 2000 --dry-run --ranks 64",
     "The memory that each of 64 ranks would need"},
    {"mpirun -np 2 poisson7 -m A.mtx --rhs b.mtx --output x.h5", "A system of your own"},
    {"poisson7 -mode dDDI -p 128 128 128 1 1 1 -c config.json",
     "The command line of amgx_mpi_poisson7"},
};

static const entry exit_codes[] = {
    {"0", "Converged, or a dry run"},
    {"1", "An I/O, device or internal failure"},
    {"2", "The options, config, matrix or checkpoint were refused"},
    {"3", "Not converged: the iteration limit, stagnation, divergence or breakdown"},
    {"4", "Out of memory"},
    {"5", "Stopped by a signal or the time limit; run again with --resume"},
};

/* How one format prints a heading, a term with its meaning, and an example. */
typedef struct {
  void (*heading)(const char *title);
  void (*entry)(entry e);
  void (*example)(entry e);
} style;

static void print_option(const style *format, const p7_option *option, const p7_options *defaults) {
  char term[256] = "", meaning[512];
  for (int k = 0; option->aliases && *p7_choice_word(option->aliases, k).text; k++)
    snprintf(term + strlen(term), sizeof term - strlen(term), "%s, ",
             p7_choice_word(option->aliases, k).text);
  snprintf(term + strlen(term), sizeof term - strlen(term), "--%s%s%s", option->name,
           option->argument ? " " : "", option->argument ? option->argument : "");
  p7_text value;
  p7_options_get(defaults, option, value);
  const bool shown = *value && strcmp(value, "no") != 0;
  snprintf(meaning, sizeof meaning, "%s%s%.40s%s", option->help, shown ? " (default: " : "",
           shown ? value : "", shown ? ")" : "");
  format->entry((entry){term, meaning});
}

static void print_sections(const style *format) {
  p7_options defaults;
  p7_options_init(&defaults);
  format->heading("Examples");
  for (int k = 0; k < P7_COUNT_OF(examples); k++)
    format->example(examples[k]);
  for (int k = 0; p7_options_at(k); k++) {
    if (p7_options_at(k)->heading)
      format->heading(p7_options_at(k)->heading);
    print_option(format, p7_options_at(k), &defaults);
  }
  p7_options_destroy(&defaults);
  format->heading("Exit codes");
  for (int k = 0; k < P7_COUNT_OF(exit_codes); k++)
    format->entry(exit_codes[k]);
}

/* Fills lines from `indent` on; the first begins at `column`. */
static void print_wrapped(const char *text, int column, int indent) {
  while (*text) {
    const int length = (int)strcspn(text, " ");
    if (column > indent && column + length >= HELP_WIDTH)
      column = printf("\n") - 1;
    column += printf("%*s%.*s", column > indent ? 1 : indent - column, "", length, text);
    text += length + (text[length] == ' ');
  }
  putchar('\n');
}

static void help_heading(const char *title) {
  printf("\n%s\n", title);
}

static void help_entry(entry e) {
  int column = printf("  %s", e.term);
  if (column > HELP_INDENT - 2)
    column = printf("\n") - 1;
  print_wrapped(e.meaning, column, HELP_INDENT);
}

static void help_example(entry e) {
  printf("  # %s\n  %s\n", e.meaning, e.term);
}

static void print_help(void) {
  puts("Usage: [mpirun -np N] poisson7 (-p NX NY NZ | -m FILE) [options]\n");
  print_wrapped(purpose, 0, 0);
  print_wrapped(syntax, 0, 0);
  print_sections(&(style){help_heading, help_entry, help_example});
}

static void print_roff(const char *before, const char *text, const char *after) {
  fputs(before, stdout);
  for (; *text; text++) {
    if (*text == '-')
      putchar('\\');
    putchar(*text);
    if (*text == '|')
      fputs("\\:", stdout); /* a long list of words may break here */
  }
  puts(after);
}

static void man_heading(const char *title) {
  fputs(".SH \"", stdout);
  for (; *title; title++)
    putchar(toupper((unsigned char)*title));
  puts("\"");
}

static void man_entry(entry e) {
  print_roff(".TP\n\\fB", e.term, "\\fR");
  print_roff("\\&", e.meaning, ".");
}

static void print_man(void) {
  puts(".TH POISSON7 1 \"\" \"poisson7 " P7_VERSION "\" \"User Commands\"\n.ad l\n.nh\n"
       ".SH NAME\npoisson7 \\- distributed multigrid Poisson benchmark and solver\n"
       ".SH SYNOPSIS\n[mpirun \\-np N] \\fBpoisson7\\fR (\\-p NX NY NZ | \\-m FILE) [options]");
  print_roff(".SH DESCRIPTION\n", purpose, "");
  print_roff("", syntax, "");
  print_sections(&(style){man_heading, man_entry, man_entry});
}

static void print_spellings(const p7_option *option, char separator) {
  printf("--%s", option->name);
  for (int k = 0; option->aliases && *p7_choice_word(option->aliases, k).text; k++)
    printf("%c%s", separator, p7_choice_word(option->aliases, k).text);
}

/* The words of an argument that stand for themselves, and files where it has FILE or DIR. */
static void print_completion_case(const p7_option *option) {
  const char *argument = option->argument;
  printf("    ");
  print_spellings(option, '|');
  printf(") words='");
  for (int k = 0; strchr(argument, '|') && *p7_choice_word(argument, k).text; k++) {
    const p7_word word = p7_choice_word(argument, k);
    if (p7_choice_index("FILE|N|TIME", word.text, strlen(word.text)) < 0)
      printf("%.*s ", (int)strcspn(word.text, ":") + 1, word.text);
  }
  printf("'%s ;;\n", strstr(argument, "FILE") || strstr(argument, "DIR")
                         ? "; compopt -o default 2>/dev/null"
                         : "");
}

static void print_completion(void) {
  puts("# shellcheck shell=bash\n_poisson7() {\n"
       "  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words\n"
       "  if [[ $current == = ]]; then\n    current=\n"
       "  elif [[ $previous == = ]]; then\n    previous=${COMP_WORDS[COMP_CWORD - 2]}\n  fi\n"
       "  case $previous in");
  for (int k = 0; p7_options_at(k); k++)
    if (p7_options_at(k)->argument)
      print_completion_case(p7_options_at(k));
  printf("    *) words='");
  for (int k = 0; p7_options_at(k); k++) {
    print_spellings(p7_options_at(k), ' ');
    putchar(' ');
  }
  puts("' ;;\n  esac\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\n"
       "complete -F _poisson7 poisson7");
}

static void print_version(void) {
  json_t *build = p7_json_build();
  printf("poisson7 %s (commit %s)\nC compiler: %s\nCUDA compiler: %s\nMPI: %s\n%s\n", P7_VERSION,
         P7_COMMIT, P7_C_COMPILER, P7_CUDA_COMPILER, p7_report_text(build, "mpi"),
         p7_report_text(build, "hdf5"));
  printf("PT-Scotch: %s\n", p7_scotch_version() ? p7_scotch_version() : "none");
  json_decref(build);
}

/* Launchers name a process's rank in its environment. */
static bool is_first_rank(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                      "SLURM_PROCID"};
  for (int k = 0; k < P7_COUNT_OF(names); k++) {
    const char *rank = getenv(names[k]);
    if (rank)
      return !strcmp(rank, "0");
  }
  return true;
}

bool p7_manual_answer(const p7_options *line) {
  void (*print)(void) = line->help              ? print_help
                        : line->version         ? print_version
                        : line->man             ? print_man
                        : line->bash_completion ? print_completion
                                                : NULL;
  if (print && is_first_rank())
    print();
  return print != NULL;
}
