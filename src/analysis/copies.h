/* The checks of copies and fills. */
#ifndef GS_ANALYSIS_COPIES_H
#define GS_ANALYSIS_COPIES_H

#include "analysis/finding.h"

/* As the copy runs: races, lifetimes and undefined bytes. */
void chk_check_copy(sim_point point, const gsim_copy *copy);

/* A callback has filled a pageable source after the call of its copy had read it. */
void chk_report_late_source(chk_host_call *copy, chk_host_call *callback);

#endif
