/* Explaining a race between threads that did signal to each other, through a flag or a lock.
 *
 * The clocks of sync.c say only that two accesses are not ordered. To say why, a launch also keeps
 * its first and its latest atomic accesses, fences and barriers in a list, which is read when a
 * race is first reported. It affects the advice, and never what is found. */
#ifndef GS_ANALYSIS_SIGNALS_H
#define GS_ANALYSIS_SIGNALS_H

#include "analysis/stamp.h"

/* It starts zeroed. */
typedef struct chk_signals {
    struct chk_signal *ring;
    uint64_t count; /* of all that were ever added */
} chk_signals;

struct chk_block;

void chk_log_atomic(const sim_warp *w, const chk_site *site, const sim_access *a, uint32_t mask);
void chk_log_fence(const sim_warp *w, const sim_instruction *i, uint32_t mask);
void chk_log_barrier(const struct chk_block *b);

/* What one side of a handover lacks. */
typedef enum chk_lack {
    CHK_LACKS_NOTHING,
    CHK_LACKS_FENCE,
    CHK_LACKS_SCOPE,  /* its fence is for its own block, and the other side is in another */
    CHK_LACKS_BARRIER /* between its access and the thread of its block that uses the flag */
} chk_lack;

/* The writer sets the flag after its access, and the reader sees that before its own. */
typedef struct chk_handover {
    const chk_site *sets, *sees;
    chk_lack writer, reader;
} chk_handover;

/* For two cells of history at `address`, from one launch. False if they had no flag between them,
 * or if nothing is wrong with it. */
bool chk_find_handover(const chk_signals *signals, uint32_t earlier_cell, uint32_t later_cell,
                       uint64_t address, chk_handover *found);

#endif
