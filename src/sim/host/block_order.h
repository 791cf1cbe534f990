/* The order in which a launch's blocks start.
 *
 * It is from the first to the last, or with `sim.is_reversed`, from the last to the first. CUDA
 * promises neither, but look-back scans such as CUB's wait for earlier blocks, and so rely on the
 * first. To let them finish, a reversed launch that is larger than the device keeps one of the
 * device's places free. If the blocks in all the others only wait, the launch *turns*: its other
 * blocks start from the first, in that place. The device thus never holds more blocks than it can,
 * and a grid that is too large for its own barrier is still a deadlock.
 *
 * All but the first function need the device's lock. */
#ifndef GS_SIM_HOST_BLOCK_ORDER_H
#define GS_SIM_HOST_BLOCK_ORDER_H

#include "sim/state.h"

/* The number of the block that starts after `started` others. */
uint64_t sim_block_to_start(const sim_launch *launch, uint64_t started);

/* Whether the launch keeps a place free, so that it may still turn. */
bool sim_may_turn(const sim_launch *launch);

/* Call it after each slice in which a block of the launch only waited. */
void sim_turn_if_held_up(sim_launch *launch, bool has_repeated);

/* watch.c. Whether every block is certain to wait until something outside the blocks acts, and no
 * other thread of the host could be about to. */
bool sim_watch_all_repeat(const sim_block *residents);

#endif
