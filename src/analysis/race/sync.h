/* What orders the threads of a launch: barriers, fences, and atomics that release and acquire.
 *
 * This follows the PTX memory model, and is more lenient in two ways, for the sake of code that
 * works on every GPU. A fence and the atomic that goes with it may be in different threads, if a
 * barrier lies between them. And a thread that has exited counts as having come to every later
 * barrier. */
#ifndef GS_ANALYSIS_RACE_SYNC_H
#define GS_ANALYSIS_RACE_SYNC_H

#include "analysis/race/stamp.h"

/* How far a fence or an atomic reaches. System scope counts as the device's. A block that has no
 * peers does not use the cluster's. */
enum { CHK_IN_BLOCK, CHK_IN_CLUSTER, CHK_ON_DEVICE, CHK_SCOPE_COUNT };

/* The clocks of a view. Add a scope to the second or the third. */
enum {
    CHK_KNOWN,    /* what is ordered before the thread's next access */
    CHK_RELEASED, /* what it knew at its latest fence, which its strong writes publish */

    /* What its strong reads have picked up, which its next fence makes known. */
    CHK_PENDING = CHK_RELEASED + CHK_SCOPE_COUNT,
    CHK_VIEW_CLOCKS = CHK_PENDING + CHK_SCOPE_COUNT
};

/* What a thread knows of other threads. Most threads know only what their whole block does, so a
 * block has a view, and a lane gets one of its own only when it learns more. */
typedef struct chk_view {
    chk_clock *clocks[CHK_VIEW_CLOCKS];
} chk_view;

/* The *flags* of one scope: the addresses at which strong writes have published a clock. */
typedef struct chk_flags {
    gs_arena arena;
    gs_dict by_address;
    struct chk_flag *first;
    uint64_t dropped_at; /* the time at which there were last too many, or 0 */
} chk_flags;

void chk_sync_fence(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t lanes);

/* For a fence that orders only shared memory. */
void chk_sync_shared_fence(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t lanes);

/* For the lanes of a group that is at a __syncwarp. */
void chk_sync_warp(chk_checker *c, sim_warp *w, uint32_t lanes);

void chk_sync_arrive(chk_checker *c, sim_warp *w, int barrier);
void chk_sync_open_barrier(chk_checker *c, sim_block *block, int barrier, uint32_t waiting);

/* For an atomic or volatile access, once it has been checked for races. */
void chk_sync_strong_access(chk_checker *c, const chk_access *access, uint32_t lanes);

/* Whether a lane has seen a flag that was set, with a fence, after the access in the cell. It would
 * then be ordered after that access if it made a fence of its own. */
bool chk_has_seen_flag(const chk_checker *c, const chk_block *b, const chk_warp *warp,
                       uint32_t lane, chk_cell cell);

/* Empties all the views and flags of a block that has ended. */
void chk_drop_views(chk_checker *c, chk_block *b);

void chk_clear_flags(chk_checker *c, chk_flags *flags);

#endif
