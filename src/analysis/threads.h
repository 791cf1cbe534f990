/* What the checker keeps for a block and its warps, and how their threads come to be ordered. */
#ifndef GS_ANALYSIS_THREADS_H
#define GS_ANALYSIS_THREADS_H

#include "analysis/signals.h"
#include "analysis/skipped.h"
#include "analysis/unset.h"

/* What a thread knows; what it knew at its latest fence, which an atomic write publishes; and what
 * its atomic reads have picked up, which its next fence makes known. The last two come by scope. */
enum { CHK_KNOWN, CHK_RELEASED, CHK_PENDING = CHK_RELEASED + 2, CHK_VIEWS = CHK_PENDING + 2 };
enum { CHK_IN_BLOCK, CHK_ON_DEVICE };

typedef struct chk_view {
    chk_clock *of[CHK_VIEWS];
} chk_view;

/* What has been published at each address. */
typedef struct chk_flags {
    gs_arena arena;
    gs_dict by_address;
    struct chk_flag *list;
    uint64_t dropped_at; /* when there were too many */
} chk_flags;

typedef struct chk_warp {
    uint64_t time;    /* of its latest synchronisation */
    uint32_t viewing; /* the lanes with a view of their own, beyond the block's */
    chk_view *views;
    const chk_site *polled; /* its latest strong read */
    chk_recent *recent;     /* made at its first access, if the kernel has barriers */
    chk_unset unset;

    /* taint.c */
    uint32_t unswapped; /* the lanes that have had no compare-and-swap since their last load */
    uint32_t misled;    /* the lanes that have used an undefined value, which has been reported */
    uint32_t local_rows;
    struct chk_row *local;
} chk_warp;

/* The first threads to come to a barrier. */
typedef struct chk_arrival {
    const chk_site *site;
    uint32_t thread;
} chk_arrival;

/* What the blocks of a launch share. It is made when the first one begins. */
typedef struct chk_launch {
    const chk_path *path; /* the kernel's own */
    chk_signals signals;
    const chk_trail *held_up[2]; /* waiting.c: the keys of the finding on the order of blocks */
    bool has_mismatched_barriers;

    /* skipped.c: some threads of a cooperative launch whose blocks have ended. */
    chk_ended ended[CHK_ENDED_THREADS];
    uint32_t ended_count;
} chk_launch;

typedef struct chk_block {
    chk_work *work;
    uint32_t group;
    uint64_t time;           /* of its start, or of the latest barrier for all its threads */
    chk_view view, *arrived; /* the second for each barrier */
    chk_flags flags;
    chk_arrival arrival;
    chk_memory *shared; /* by slot */
    uint32_t slot_count, warp_count;
    struct chk_block *next_spare;
    chk_warp warps[];
} chk_block;

static inline chk_block *chk_block_of(const sim_warp *w) {
    return w->block->observed;
}

static inline chk_warp *chk_warp_of(const sim_warp *w) {
    return &chk_block_of(w)->warps[w->index];
}

/* block.c. A launch uses the same storage for block after block. */
void chk_block_begin(sim_block *block);
void chk_block_end(sim_block *block);
void chk_drop_spare_blocks(chk_work *work);

/* NULL for memory that threads cannot share or cannot write. */
chk_memory *chk_memory_of(const sim_warp *w, const sim_region *region);

/* sync.c */
void chk_fence(sim_warp *w, const sim_instruction *i, uint32_t mask);
void chk_meet(sim_warp *w, uint32_t mask);
void chk_arrive(sim_warp *w, int barrier);
void chk_open_barrier(sim_block *block, int barrier, uint32_t waiting);

/* For a strong access, once it has been checked. */
void chk_communicate(sim_warp *w, const chk_site *site, const sim_access *a,
                     const sim_piece *piece);

/* Whether a thread would know of an access if it now made a fence: whether it has seen a flag that
 * was set, with a fence, after that access. */
bool chk_has_seen_signal(const chk_block *b, const chk_warp *w, uint32_t lane, uint32_t cell);
void chk_drop_views(chk_block *block);
void chk_forget_flags(void);

#endif
