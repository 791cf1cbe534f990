/* Threads that wait for ever, and launches that finish only if their blocks start in order.
 *
 * The simulator finds both. This check says where the threads are waiting, and what may help. */
#include "analysis/core/state.h"

#include <inttypes.h>

enum { MAX_WAITERS = 8 };

/* The details of the findings' keys. */
enum { STUCK, HELD_UP };

/* All the threads that wait in the same way at the same lines. */
typedef struct waiters {
    const ana_call_stack *stack;
    sim_wait wait;
    const char *first; /* the name of one of them */
    uint64_t thread_count;
} waiters;

typedef struct census {
    waiters list[MAX_WAITERS];
    int count;
    bool has[SIM_AT_BARRIER + 1]; /* for each sim_wait */
} census;

static void add_group(chk_checker *c, census *all, const sim_warp *w, const sim_group *g,
                      const ana_call_stack *stack) {
    int k = 0;
    while (k < all->count && (all->list[k].stack != stack || all->list[k].wait != g->wait))
        k++;
    if (k == MAX_WAITERS)
        return;
    if (k == all->count)
        all->list[all->count++] =
            (waiters){.stack = stack,
                      .wait = g->wait,
                      .first = chk_name_of_lane(c, w, sim_first_lane(g->mask))};
    all->list[k].thread_count += (uint64_t)__builtin_popcount(g->mask);
    all->has[g->wait] = true;
}

/* A warp that spins in one loop is cited by the read that it repeats. */
static void add_warp(chk_checker *c, census *all, const sim_warp *w) {
    const chk_site *polled = w->polled_before ? chk_warp_of(c, w)->polled : NULL;
    int spinning_groups = 0;
    for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++)
        spinning_groups += g->wait == SIM_READY;
    for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
        const bool polls = polled && g->wait == SIM_READY && spinning_groups == 1;
        add_group(c, all, w, g, (polls ? polled : chk_site_at(c, w, g->frame, g->next))->stack);
    }
}

static void add_block(chk_checker *c, census *all, const sim_block *block) {
    for (uint32_t k = 0; CHK_SLOT(c, block) && k < block->warp_count; k++)
        add_warp(c, all, &block->warps[k]);
}

/* `except` may be NULL. */
static census census_of_device(chk_checker *c, const sim_block *except) {
    census all = {0};
    for (const sim_block *each = sim_residents(c->device); each; each = each->next_resident)
        if (each != except)
            add_block(c, &all, each);
    return all;
}

static chk_finding_key key_for(const census *all, const char *kind, uintptr_t detail) {
    return (chk_finding_key){.kind = kind,
                             .first = all->list[0].stack,
                             .second = all->list[all->count - 1].stack,
                             .detail = detail};
}

/* Those that spin come first, since the others mostly wait for them. */
static void add_sides(chk_finding *f, const census *all) {
    static const char *const doing[] = {[SIM_READY] = "spinning",
                                        [SIM_AT_COLLECTIVE] = "waiting for other lanes of the warp",
                                        [SIM_AT_BARRIER] = "waiting at a barrier"};
    for (sim_wait wait = SIM_READY; wait <= SIM_AT_BARRIER; wait++) {
        for (const waiters *each = all->list; each < all->list + all->count; each++) {
            if (each->wait != wait)
                continue;
            if (each->thread_count == 1)
                chk_add_side(f, each->stack, "%s is %s", each->first, doing[wait]);
            else
                chk_add_side(f, each->stack, "%s and %" PRIu64 " more are %s", each->first,
                             each->thread_count - 1, doing[wait]);
        }
    }
}

/* ---- The order of blocks. A launch's state is the key of its finding, or zeros. ---- */

/* A launch in reverse order that gets stuck turns round (see sim/host/block_order.h). Block 0 is
 * the first to start after that, while the others still wait. The finding has no count until one of
 * those gets to its end with no help from outside the launch. */
static void on_block_begin(chk_module *self, const sim_block *block) {
    chk_checker *c = self->checker;
    if (block->number || !block->launch->waits_for_unstarted)
        return;
    const census all = census_of_device(c, block);
    if (!all.count)
        return;
    chk_launch *launch = CHK_SLOT(c, block->launch);
    chk_finding_key *key = chk_launch_state(self, launch);
    *key = key_for(&all, "deadlock", HELD_UP);
    chk_finding *f = chk_count(self, *key, 0);
    if (!chk_is_new(f))
        return;
    add_sides(f, &all);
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

static const char *advice_on_deadlock(const sim_launch *launch, const census *all) {
    if (all->has[SIM_READY]) {
        if (sim_has_unstarted_blocks(launch))
            return "wait only for blocks that have started. For a barrier across the grid, use two "
                   "launches, or a cooperative launch of no more blocks than the device holds. If "
                   "there is a lock, release it on every path";
        if (launch->config.is_cooperative && launch->finished)
            return "some blocks have ended; every block must come to each barrier of the grid";
        return "release each lock on every path, always take locks in the same order, and make "
               "sure that some thread sets each flag that is waited for";
    }
    if (all->has[SIM_AT_COLLECTIVE])
        return "every lane that a mask names must make the same call";
    return "each barrier must be reached by as many threads as it waits for";
}

/* Counts a finding on a stuck block. If it is new, this returns it, ready to be published. */
static chk_finding *count_stuck(chk_module *self, const sim_block *block, const census *all,
                                const char *kind) {
    const chk_launch *launch = CHK_SLOT(self->checker, block->launch);
    chk_finding *f = chk_count(self, key_for(all, kind, STUCK), 1);
    if (!chk_is_new(f))
        return NULL;
    add_sides(f, all);
    chk_set_kernel(f, launch->kernel);
    chk_always_show(f);
    return f;
}

static void on_stuck(chk_module *self, const sim_block *block, const char *what) {
    chk_checker *c = self->checker;
    census all = {0};
    add_block(c, &all, block);
    if (all.has[SIM_READY]) {
        all = census_of_device(c, NULL);
    } else if (all.has[SIM_AT_COLLECTIVE]) {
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
