/* A client that links libamgxsh.so alone. */
#include "client.h"

int main(int argc, char **argv) {
  int (*const usual[])(void) = {test_process, test_solves, test_files, test_refusals, NULL};
  int (*const full_card[])(void) = {test_full_card, NULL};
  return client_main(argc, argv, argc > 1 && !strcmp(argv[1], "full-card") ? full_card : usual);
}
