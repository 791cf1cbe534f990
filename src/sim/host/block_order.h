/* The order in which a launch's blocks start.
 *
 * It is from the first to the last, or with the setting `is_reversed`, from the last to the first.
 * CUDA promises neither, but look-back scans such as CUB's wait for earlier blocks, and so rely on
 * the first order. To let them finish, a reversed launch that is larger than the device leaves room
 * for one more resident block. If all its resident blocks only wait, the launch *turns*: its other
 * blocks start from the first, in that room. The device thus never holds more blocks than it can,
 * and a grid that is too large for its own barrier is still a deadlock.
 *
 * In a launch that has clusters, all this holds for those instead of for blocks. */
#ifndef GS_SIM_HOST_BLOCK_ORDER_H
#define GS_SIM_HOST_BLOCK_ORDER_H

#include "sim/state.h"

/* The number of the block that starts after `started` others. */
uint64_t sim_block_to_start(const sim_launch *launch, uint64_t started);

/* Whether the launch leaves room for one block, so that it may still turn. It needs the device's
 * lock. */
bool sim_may_turn(const sim_launch *launch);

/* Call it after each slice in which a block of a reversed launch only waited. It needs the device's
 * lock. */
void sim_turn_if_held_up(sim_launch *launch, bool has_repeated);

#endif
