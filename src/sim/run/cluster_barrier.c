/* A cluster's barrier: barrier.cluster.arrive and barrier.cluster.wait.
 *
 * A warp arrives once all its living lanes have come to an arrive, and goes straight on. The
 * barrier opens when every warp of the cluster has arrived or exited. A wait holds the warp until
 * the opening that follows its arrival. PTX leaves it undefined unless each thread's arrives and
 * waits alternate, so anything else is a fault. */
#include "sim/run/run.h"

static bool is_all_at(const sim_warp *w, sim_operation op) {
    for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++)
        if (g->wait != SIM_AT_BARRIER || g->next->op != op)
            return false;
    return true;
}

static void go_on(sim_warp *w) {
    for (sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
        g->next++;
        g->wait = SIM_READY;
    }
    w->block->runnable |= 1U << w->index;
}

static void pass(sim_warp *w) {
    SIM_TELL(w->observers, cluster_pass, w);
    w->owes_cluster_wait = false;
    go_on(w);
}

static bool have_all_arrived(const sim_cluster *cluster) {
    SIM_EACH_LANE(rank, cluster->alive) {
        const sim_block *block = cluster->blocks[rank];
        SIM_EACH_LANE(index, block->alive)
            if (block->warps[index].cluster_arrivals == cluster->barrier_openings)
                return false;
    }
    return true;
}

void sim_open_cluster_if_full(sim_cluster *cluster) {
    if (!have_all_arrived(cluster))
        return;
    cluster->barrier_openings++;
    cluster->has_arrivals = false;
    cluster->advances++;
    SIM_TELL(cluster->blocks[0]->observers, cluster_open, cluster);
    SIM_EACH_LANE(rank, cluster->alive) {
        sim_block *block = cluster->blocks[rank];
        SIM_EACH_LANE(index, block->alive & ~block->runnable)
            if (is_all_at(&block->warps[index], OP_CLUSTER_WAIT))
                pass(&block->warps[index]);
    }
}

static _Noreturn void refuse(sim_warp *w, const char *what) {
    sim_enter(w, w->groups->frame);
    w->current = w->groups->next;
    sim_raise(w, sim_first_lane(w->groups->mask), CUDA_ERROR_ILLEGAL_INSTRUCTION,
              "%s; each thread must arrive and wait in turn", what);
}

static void arrive(sim_warp *w) {
    sim_cluster *cluster = w->block->cluster;
    if (w->owes_cluster_wait)
        refuse(w, "arrived at the cluster's barrier twice, with no wait between");
    SIM_TELL(w->observers, cluster_arrive, w);
    w->owes_cluster_wait = true;
    w->cluster_arrivals++;
    cluster->has_arrivals = true;
    go_on(w);
    sim_open_cluster_if_full(cluster);
}

static void wait_for_opening(sim_warp *w) {
    if (!w->owes_cluster_wait)
        refuse(w, "waited at the cluster's barrier, where it had not arrived");
    if (w->cluster_arrivals == w->block->cluster->barrier_openings)
        pass(w);
}

bool sim_meet_cluster(sim_warp *w) {
    const sim_instruction *first = w->groups->next;
    if (first->flow != SIM_CLUSTER_BARRIER || !is_all_at(w, first->op))
        return false;
    if (first->op == OP_CLUSTER_ARRIVE)
        arrive(w);
    else
        wait_for_opening(w);
    return true;
}
