/* Explaining a race between threads that did signal to each other, through a flag or a lock.
 *
 * The clocks of sync.c say only that two accesses are not ordered. To say why, a launch also logs
 * its first and its latest strong accesses, fences and barriers. The log is read when a race is
 * first reported. It affects the hint, and never what is found. */
#ifndef GS_ANALYSIS_RACE_HANDOVER_H
#define GS_ANALYSIS_RACE_HANDOVER_H

#include "analysis/race/stamp.h"

/* It starts zeroed. */
typedef struct chk_sync_log {
    struct chk_sync_event *entries;
    uint64_t count; /* of all that were ever added */
} chk_sync_log;

void chk_log_strong_access(chk_checker *c, const chk_access *access, uint32_t lanes);
void chk_log_fence(chk_checker *c, const sim_warp *w, const sim_instruction *i, uint32_t lanes);
void chk_log_barrier(chk_checker *c, const chk_block *b);

/* What one side of a handover lacks. */
typedef enum chk_lack {
    CHK_LACKS_NOTHING,
    CHK_LACKS_FENCE,
    CHK_LACKS_SCOPE,  /* its fence is for its own block, and the other side is in another */
    CHK_LACKS_BARRIER /* between its access and the thread of its block that uses the flag */
} chk_lack;

/* In a *handover*, the writer sets a flag after its access, and the reader sees that flag before
 * its own access. */
typedef struct chk_handover {
    const chk_site *sets, *sees;
    chk_lack writer, reader;
} chk_handover;

/* Looks for a handover between two accesses to `address` by one launch. False if they had no flag
 * between them, or if nothing is wrong with it. */
bool chk_find_handover(const chk_checker *c, const chk_sync_log *log, chk_cell earlier,
                       chk_cell later, uint64_t address, chk_handover *found);

#endif
