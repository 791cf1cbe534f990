/* Calls that fail, launches among them, and allocations that are never freed. */
#ifndef GS_ANALYSIS_CALLS_H
#define GS_ANALYSIS_CALLS_H

#include "analysis/finding.h"

/* `help` is the cause's own advice, or NULL. */
void chk_report_failure(int code, const char *cause, const char *help, chk_host_call *call);
void chk_withdraw_failures(int code, chk_host_call *call, unsigned count);

/* A warning that the launch's registers could not be counted. */
void chk_report_unchecked_launch(const char *kernel, int threads, const char *reason,
                                 chk_host_call *call);

/* If the program may have taken some call for a wait for that work: notes the call, and returns
 * advice. Otherwise NULL. */
const char *chk_explain_unpromised(chk_finding *f, const chk_work *work);

#endif
