/* Turning the checks on and off. A process under `gridstride check` or `profile` does so by itself.
 */
#ifndef GS_ANALYSIS_START_H
#define GS_ANALYSIS_START_H

#include "report/findings.h"

/* Findings go to the report until the end, and not to the command's journal. */
gs_status chk_begin(report *r, bool is_optimised, bool finds_leaks);
gs_status chk_end(report **r);

#endif
