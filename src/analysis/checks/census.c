/* Counting the threads that wait, by line and by what they wait for. */
#include "analysis/checks/census.h"

#include "analysis/checks/mbarrier.h"

#include <inttypes.h>

const sim_mbarrier *chk_polled_by(const sim_warp *w, const sim_group *g) {
    return g->wait == SIM_READY ? sim_polled_mbarrier(w, sim_first_lane(g->mask), NULL) : NULL;
}

static chk_waiting waiting_of(const sim_warp *w, const sim_group *g) {
    if (g->next->op == OP_SETMAXNREG && g->mask == SIM_ALL_LANES)
        return CHK_AT_REGISTER_POOL;
    if (g->wait == SIM_READY)
        return chk_polled_by(w, g) ? CHK_AT_MBARRIER : CHK_SPINNING;
    if (g->wait == SIM_AT_COLLECTIVE)
        return CHK_AT_COLLECTIVE;
    if (g->next->flow == SIM_CLUSTER_BARRIER)
        return CHK_AT_CLUSTER;
    return sim_has(g->next, MOD_IMPLIED) ? CHK_AT_WARPGROUP : CHK_AT_BARRIER;
}

/* A group that spins on an mbarrier is cited by its wait. A warp that spins in one loop is cited by
 * the read that it repeats. */
static const chk_site *site_of(chk_checker *c, const sim_warp *w, const sim_group *g,
                               chk_waiting waiting) {
    int spinning_groups = 0;
    for (const sim_group *each = w->groups; each < w->groups + w->group_count; each++)
        spinning_groups += each->wait == SIM_READY;
    const chk_site *polled = NULL;
    if (waiting == CHK_AT_MBARRIER)
        polled = chk_failed_wait_of(c, w, sim_first_lane(g->mask));
    else if (waiting == CHK_SPINNING && spinning_groups == 1 && w->polled_before)
        polled = chk_warp_of(c, w)->polled;
    return polled ? polled : chk_site_at(c, w, g->frame, g->next);
}

static void add_group(chk_checker *c, chk_census *all, const sim_warp *w, const sim_group *g) {
    const chk_waiting waiting = waiting_of(w, g);
    const ana_call_stack *stack = site_of(c, w, g, waiting)->stack;
    all->has[waiting] = true;
    int k = 0;
    while (k < all->count && (all->list[k].stack != stack || all->list[k].waiting != waiting))
        k++;
    if (k == CHK_MAX_WAITERS)
        return;
    if (k == all->count)
        all->list[all->count++] =
            (chk_waiters){.stack = stack,
                          .waiting = waiting,
                          .mbarrier = chk_polled_by(w, g),
                          .first = chk_name_of_lane(c, w, sim_first_lane(g->mask))};
    all->list[k].thread_count += (uint64_t)__builtin_popcount(g->mask);
}

void chk_census_add_block(chk_checker *c, chk_census *all, const sim_block *block) {
    for (uint32_t k = 0; CHK_SLOT(c, block) && k < block->warp_count; k++) {
        const sim_warp *w = &block->warps[k];
        for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++)
            add_group(c, all, w, g);
    }
}

void chk_census_add_cluster(chk_checker *c, chk_census *all, const sim_cluster *cluster) {
    SIM_EACH_LANE(rank, cluster->alive)
        chk_census_add_block(c, all, cluster->blocks[rank]);
}

static void add_waiters(chk_finding *f, const chk_waiters *waiters) {
    static const char *const doings[] = {
        [CHK_AT_REGISTER_POOL] = "waiting for registers that no warp gives up",
        [CHK_SPINNING] = "spinning",
        [CHK_AT_COLLECTIVE] = "waiting for other lanes of the warp",
        [CHK_AT_BARRIER] = "waiting at a barrier",
        [CHK_AT_WARPGROUP] = "waiting for other warps of the warpgroup",
        [CHK_AT_CLUSTER] = "waiting at the cluster's barrier"};
    chk_checker *c = f->checker;
    const char *doing = doings[waiters->waiting];
    if (waiters->waiting == CHK_AT_MBARRIER)
        doing = chk_format(c, "waiting for phase %" PRIu64 " of %s", waiters->mbarrier->phase,
                           chk_name_mbarrier(c, waiters->mbarrier));
    if (waiters->thread_count == 1)
        chk_add_side(f, waiters->stack, "%s is %s", waiters->first, doing);
    else
        chk_add_side(f, waiters->stack, "%s and %" PRIu64 " more are %s", waiters->first,
                     waiters->thread_count - 1, doing);
}

void chk_add_census(chk_finding *f, const chk_census *all) {
    for (chk_waiting waiting = 0; waiting < CHK_WAITING_COUNT; waiting++)
        for (const chk_waiters *each = all->list; each < all->list + all->count; each++)
            if (each->waiting == waiting)
                add_waiters(f, each);
}
