/* Latency and bandwidth between ranks. */
#ifndef P7_APP_ACCEPTANCE_LINKS_H
#define P7_APP_ACCEPTANCE_LINKS_H

#include "app/run.h"

/* Collective over the computing ranks. Fills the report's `links`, and gives each rank that has
 * links to other hosts the best of them as its `network_bytes_per_second`. */
void p7_links_measure(p7_run *run);

#endif
