/* The profiler: an observer that counts. */
#ifndef GS_ANALYSIS_PROFILER_H
#define GS_ANALYSIS_PROFILER_H

#include "analysis/site.h"
#include "report/profile.h"

extern const sim_observer chk_profiler;

/* Writes to the journal what has been counted since the last time; or only forgets it. */
void chk_flush_counts(void);
void chk_disown_counts(void);

/* request.c: what one request of a warp costs. Only the lanes of `mask` count. */

/* The different addresses, in order; returns how many. */
int chk_distinct(const uint64_t *addresses, uint32_t mask, uint64_t *sorted);
uint64_t chk_sectors(const uint64_t *sorted, int count);

/* The passes over the banks, beyond those that the width of the access needs. */
uint64_t chk_bank_conflicts(const uint64_t *addresses, uint32_t mask, unsigned size, bool is_load);

/* The bytes from one lane to the next, if most are the same; else 0. */
uint64_t chk_stride(const uint64_t *addresses, uint32_t mask);

/* removed.c: calls `found` for each shared variable that the kernel has only when it is
 * unoptimised. */
void chk_find_removed(const gsim_kernel *kernel,
                      void (*found)(void *data, const char *symbol, const chk_line *line),
                      void *data);

#endif
