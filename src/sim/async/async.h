/* Asynchronous operations, as the scheduler sees them. It calls these only for a cluster whose
 * `async` is not NULL. */
#ifndef GS_SIM_ASYNC_ASYNC_H
#define GS_SIM_ASYNC_ASYNC_H

#include "sim/state.h"

/* All the block's threads have exited. Its storage lasts until the cluster ends. It may fault. */
void sim_async_exit_block(sim_block *block);

/* The cluster's last block has exited. Completes all that is left, and makes the state ready for
 * the next cluster in the same storage. It may fault. */
void sim_async_end_cluster(sim_cluster *cluster);

/* All the cluster's threads wait. Completes an operation that one of them may be waiting for, and
 * returns false if there is none. It may fault. */
bool sim_async_help(sim_cluster *cluster);

/* For a warp that reads the clock. Returns true, with a time, if the warp has long failed on an
 * mbarrier while its whole cluster only waited. That time first races ahead, so that any timeout
 * expires, and then stands still, so that a wait with no timeout shows as a deadlock. */
bool sim_async_skip_time(sim_warp *w, uint64_t *time);

/* A hash of the operations that have not completed. */
uint64_t sim_async_hash(const sim_cluster *cluster);

/* Frees the state. Operations may be left, if the launch has stopped. */
void sim_async_destroy(sim_cluster *cluster);

#endif
