/* Threads that wait for ever, and launches that finish only if their blocks start in order.
 *
 * The simulator finds both. This check says where the threads are waiting, and what may help. A
 * wait for an mbarrier is left to mbarrier_deadlock.c. */
#include "analysis/checks/census.h"

/* The details of the findings' keys. */
enum { STUCK, HELD_UP };

/* `except` may be NULL. */
static chk_census census_of_device(chk_checker *c, const sim_block *except) {
    chk_census all = {0};
    for (const sim_block *each = sim_residents(c->device); each; each = each->next_resident)
        if (each != except)
            chk_census_add_block(c, &all, each);
    return all;
}

static chk_finding_key key_for(const chk_census *all, const char *kind, uintptr_t detail) {
    return (chk_finding_key){.kind = kind,
                             .first = all->list[0].stack,
                             .second = all->list[all->count - 1].stack,
                             .detail = detail};
}

/* ---- The order of blocks. A launch's state is the key of its finding, or zeros. ---- */

/* A launch in reverse order that gets stuck turns round (see sim/host/block_order.h). Block 0 is
 * the first to start after that, while the others still wait. The finding has no count until one of
 * those gets to its end with no help from outside the launch. */
static void on_block_begin(chk_module *self, const sim_block *block) {
    chk_checker *c = self->checker;
    if (block->number || !block->launch->waits_for_unstarted)
        return;
    const chk_census all = census_of_device(c, block);
    if (!all.count)
        return;
    chk_launch *launch = CHK_SLOT(c, block->launch);
    chk_finding_key *key = chk_launch_state(self, launch);
    *key = key_for(&all, "deadlock", HELD_UP);
    chk_finding *f = chk_count(self, *key, 0);
    if (!chk_is_new(f))
        return;
    chk_add_census(f, &all);
    chk_set_kernel(f, launch->kernel);
    chk_make_warning(f);
    chk_publish(f,
                "the launch relies on the order in which blocks start: in reverse order, they fill "
                "the device and wait for blocks that have not started",
                chk_format(c,
                           "CUDA promises no order. Let each block take its number from a counter, "
                           "with %s, instead of from %s. It then waits only for blocks that have "
                           "started",
                           f->language->atomic_add, f->language->block_index));
}

static void on_block_end(chk_module *self, const sim_block *block) {
    const sim_launch *launch = block->launch;
    chk_finding_key *key = chk_launch_state(self, CHK_SLOT(self->checker, launch));
    const bool was_held_up = block->number >= launch->block_count - launch->started_before_turn;
    if (!key->kind || !was_held_up || block->alive || !launch->waits_for_unstarted)
        return;
    chk_count(self, *key, 1);
    key->kind = NULL;
}

/* ---- Blocks that cannot go on ---- */

static const char *advice_on_deadlock(const sim_launch *launch, const chk_census *all) {
    if (all->has[CHK_AT_REGISTER_POOL])
        return "setmaxnreg.inc waits for registers that other warps give up with setmaxnreg.dec. "
               "Together the warps may not ask for more than the block was launched with";
    if (all->has[CHK_SPINNING]) {
        if (sim_has_unstarted_blocks(launch))
            return "wait only for blocks that have started. For a barrier across the grid, use two "
                   "launches, or a cooperative launch of no more blocks than the device holds. If "
                   "there is a lock, release it on every path";
        if (launch->config.is_cooperative && launch->finished)
            return "some blocks have ended; every block must come to each barrier of the grid";
        return "release each lock on every path, always take locks in the same order, and make "
               "sure that some thread sets each flag that is waited for";
    }
    if (all->has[CHK_AT_COLLECTIVE])
        return "every lane that a mask names must make the same call";
    if (all->has[CHK_AT_WARPGROUP])
        return "all four warps of a warpgroup must run each wgmma, and wait for it";
    if (all->has[CHK_AT_CLUSTER])
        return "the cluster's barrier waits for every thread of every block in the cluster, so "
               "none may wait at another barrier before it has arrived there";
    return "each barrier must be reached by as many threads as it waits for";
}

/* Counts a finding on a stuck block. If it is new, this returns it, ready to be published. */
static chk_finding *count_stuck(chk_module *self, const sim_block *block, const chk_census *all,
                                const char *kind) {
    const chk_launch *launch = CHK_SLOT(self->checker, block->launch);
    chk_finding *f = chk_count(self, key_for(all, kind, STUCK), 1);
    if (!chk_is_new(f))
        return NULL;
    chk_add_census(f, all);
    chk_set_kernel(f, launch->kernel);
    chk_always_show(f);
    return f;
}

static void on_stuck(chk_module *self, const sim_block *block, const char *what) {
    chk_checker *c = self->checker;
    chk_census all = {0};
    const chk_launch *launch = CHK_SLOT(c, block->launch);
    chk_census_add_cluster(c, &all, block->cluster);
    if (launch->is_hang_explained || chk_is_mbarrier_to_blame(&all))
        return;
    if (all.has[CHK_SPINNING]) {
        all = census_of_device(c, NULL);
    } else if (all.has[CHK_AT_COLLECTIVE]) {
        chk_finding *f = count_stuck(self, block, &all, "barrier");
        if (f)
            chk_publish(f, "lanes wait for others of their mask, which wait somewhere else",
                        "take the call out of the branch, or give it the mask of the lanes that "
                        "make it");
    }
    chk_finding *f = count_stuck(self, block, &all, "deadlock");
    /* The simulator's text starts with a heading such as "deadlock: ", which the kind repeats. */
    const char *colon = strchr(what, ':');
    if (f)
        chk_publish(f, chk_format(c, "%s; the launch was abandoned", colon ? colon + 2 : what),
                    advice_on_deadlock(block->launch, &all));
}

const chk_check chk_deadlock = {.launch_size = sizeof(chk_finding_key),
                                .block_begin = on_block_begin,
                                .block_end = on_block_end,
                                .stuck = on_stuck};
