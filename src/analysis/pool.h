/* The lifetime of memory that is allocated or freed in a stream's order. Every use must come after
 * the allocation and before the free, by the order of streams and not by luck. */
#ifndef GS_ANALYSIS_POOL_H
#define GS_ANALYSIS_POOL_H

#include "analysis/race.h"

/* For a kernel's access by those lanes, or a copy's. */
void chk_check_pool_use(const chk_visit *v, uint32_t mask);

/* When a free that was queued takes place. */
void chk_check_queued_free(const chk_memory *m);

#endif
