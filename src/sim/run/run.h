/* Running blocks and their warps. */
#ifndef GS_SIM_RUN_RUN_H
#define GS_SIM_RUN_RUN_H

#include "sim/observer.h"

typedef enum sim_outcome {
    SIM_ENDED, /* for a warp, also that it waits at a barrier */
    SIM_SPUN,  /* all that can run seems to wait for memory to change */
    SIM_SPENT, /* its budget */
    SIM_FAULTED
} sim_outcome;

/* block.c. A block's storage can serve the launch's blocks one after another. */
sim_block *sim_block_create(sim_launch *launch);
void sim_block_destroy(sim_block *block);
void sim_block_begin(sim_block *block, uint64_t number);

/* The host's memory that it takes, which grows and shrinks with its threads' stacks. */
size_t sim_block_footprint(const sim_block *block);

/* Runs it for about `*budget` instructions, which it counts down. A fault is left with the worker.
 */
sim_outcome sim_block_run(sim_block *block, sim_worker *worker, int *budget);

/* Of everything that decides what the block does next, global memory apart. */
uint64_t sim_block_hash(const sim_block *block);

/* A seeded schedule's next choice, below `count`. */
static inline uint32_t sim_choose(sim_worker *worker, uint32_t count) {
    worker->random += 0x9E3779B97F4A7C15;
    return (uint32_t)(sim_mix(sim_mix(worker->random, 0), 0) >> 32) % count;
}

/* warp.c. If `is_brief`, the turn may end at any instruction. */
sim_outcome sim_warp_run(sim_warp *w, bool is_brief);

/* Lanes join the group that is at the same place, or make one. */
sim_group *sim_group_add(sim_warp *w, const sim_instruction *next, sim_frame *frame, uint32_t mask,
                         sim_wait wait);

/* sync.c */
bool sim_collect_at_once(sim_warp *w, const sim_instruction *i, uint32_t mask);
void sim_collect_waiting(sim_warp *w);
void sim_arrive(sim_warp *w);
void sim_retire_warp(sim_warp *w);

/* call.c. Each leaves the lanes in the groups where they go on. */
void sim_reserve_local(sim_warp *w, uint32_t lane, uint32_t bytes);
void sim_call_function(sim_warp *w, const sim_instruction *i, uint32_t mask);
void sim_return(sim_warp *w, uint32_t mask);
void sim_exit(sim_warp *w, uint32_t mask);
void sim_drop_frames(sim_warp *w);

/* alloca, stacksave and stackrestore. */
sim_handler sim_grow_stack, sim_save_stack, sim_restore_stack;

#endif
