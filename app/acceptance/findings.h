/* Prints what --diagnose and --duration have put into the report. Calls are local. */
#ifndef P7_APP_ACCEPTANCE_FINDINGS_H
#define P7_APP_ACCEPTANCE_FINDINGS_H

#include "app/run.h"

/* The ranges of what the ranks have measured alone, and between each other. */
void p7_findings_diagnosis(const p7_run *run);
/* The GPUs' readings; the outliers, as warnings; and the line of the figure of merit, which is
 * never muted. */
void p7_findings_verdict(const p7_run *run);

#endif
