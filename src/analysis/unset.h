/* Local variables that a thread has not set.
 *
 * Following taints slows a warp down several times, and nearly every thread sets its variables
 * before it reads them. So unset bytes are kept apart, as one bit each, and become a taint only
 * when they are loaded. Only the user's own variables are watched: libraries leave parts of theirs
 * unset on purpose. */
#ifndef GS_ANALYSIS_UNSET_H
#define GS_ANALYSIS_UNSET_H

#include "analysis/common.h"

/* One for a warp. It starts zeroed. */
typedef struct chk_unset {
    uint32_t *lanes; /* for each byte of local memory, the lanes that have not set it */
    uint32_t room;
    uint32_t end; /* no byte from here on is unset */
    uint32_t
        count; /* of the bytes that some lane has not set; while it is 0, nothing need be done */
} chk_unset;

void chk_unset_enter(sim_warp *w, const sim_frame *frame, uint32_t mask);
void chk_unset_alloca(sim_warp *w, const sim_instruction *i, uint32_t mask);
void chk_unset_access(sim_warp *w, const sim_access *a, uint32_t mask);

/* For the device's own functions: one has written those bytes of a lane, or prints up to 8. */
void chk_unset_written(sim_warp *w, uint32_t lane, uint64_t address, size_t size);
void chk_unset_printed(sim_warp *w, uint32_t lane, uint64_t address, unsigned size);

/* For the end of a block. The storage stays. */
void chk_unset_clear(chk_unset *unset);

#endif
