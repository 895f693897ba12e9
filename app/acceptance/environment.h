/* Where and how a run was made: the report's `environment`. Calls are local. */
#ifndef P7_APP_ACCEPTANCE_ENVIRONMENT_H
#define P7_APP_ACCEPTANCE_ENVIRONMENT_H

#include <jansson.h>

/* The date, the command, the CPU, and the job and the variables if there are any. */
json_t *p7_environment_json(int argc, char **argv);

#endif
