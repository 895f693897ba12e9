/* A client that links libamgxsh.so alone. */
#include "client.h"

int main(int argc, char **argv) {
  return client_main(argc, argv, (int (*const[])(void)){test_solves, NULL});
}
