/* No instruction starts an asynchronous operation yet. */
#include "sim/async/async.h"

void sim_async_exit_block(sim_block *block) {
    (void)block;
}

void sim_async_end_cluster(sim_cluster *cluster) {
    (void)cluster;
}

bool sim_async_help(sim_cluster *cluster) {
    (void)cluster;
    return false;
}

uint64_t sim_async_hash(const sim_cluster *cluster) {
    (void)cluster;
    return 0;
}

void sim_async_destroy(sim_cluster *cluster) {
    (void)cluster;
}
