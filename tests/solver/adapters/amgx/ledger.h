/* Stands between the library's objects and malloc, through the linker's --wrap. It counts the
 * blocks that are held, and refuses one allocation. */
#ifndef P7_TESTS_AMGX_LEDGER_H
#define P7_TESTS_AMGX_LEDGER_H

#include <stdbool.h>

/* Refuses the nth allocation from now on, counted from 1; 0 refuses none. */
void ledger_refuse(int nth);
bool ledger_has_refused(void);
int ledger_blocks(void);

#endif
