/* Threads that wait in different places, or for ever. */
#include "analysis/checks.h"

enum { SHOWN_STATES = 8 };

/* Barriers with a number or a count of threads are meant to be reached from different places. */
void chk_check_arrival(sim_warp *w, int barrier) {
    chk_block *b = chk_block_of(w);
    for (const sim_group *g = w->groups; !barrier && g < w->groups + w->group_count; g++) {
        if (g->next->source_count - g->next->result_count > 1)
            continue;
        chk_arrival own = {chk_site_at(w, g->frame, g->next),
                           w->index * SIM_LANES + (uint32_t)__builtin_ctz(g->mask)};
        if (!b->arrival.site)
            b->arrival = own;
        if (b->arrival.site->identity == own.site->identity)
            continue;
        b->work->inside->has_mismatched_barriers = true;
        chk_finding *f = chk_count("barrier", b->arrival.site->trail, own.site->trail, 0,
                                   (uint64_t)__builtin_popcount(g->mask));
        if (!chk_is_new(f))
            continue;
        f->record.finding.kernel = b->work->kernel;
        chk_add_side(f, b->arrival.site->trail, "%s waits at this barrier",
                     chk_thread_name(b->work, b->group, b->arrival.thread));
        chk_add_side(f, own.site->trail, "%s waits at this one",
                     chk_thread_name(b->work, b->group, own.thread));
        chk_publish(f, "the threads of a block wait at different barriers",
                    "every thread that has not returned must come to the same __syncthreads(); "
                    "move it out of the branch or the loop");
    }
}

void chk_check_members(sim_warp *w, const sim_group *group) {
    const sim_instruction *i = group->next;
    uint32_t left_out = w->block->worker->unnamed & group->mask;
    if (!left_out)
        return;
    const chk_trail *trail = chk_site_at(w, w->frame, i)->trail;
    chk_finding *f = chk_count("barrier", trail, NULL, 0, (uint64_t)__builtin_popcount(left_out));
    uint32_t lane = (uint32_t)__builtin_ctz(left_out);
    if (!chk_is_new(f))
        return;
    f->record.finding.kernel = chk_block_of(w)->work->kernel;
    chk_add_side(f, trail, "%s is lane %u, and gives the mask 0x%08x", chk_name_of_lane(w, lane),
                 lane, (uint32_t)sim_get_lane(w, i->sources[i->source_count - 1], lane));
    chk_publish(f, "a lane calls a warp's function with a mask that leaves it out",
                "the mask must name every lane that makes the call; __ballot_sync before the "
                "branch gives one");
}

typedef struct state {
    const chk_trail *trail;
    sim_wait wait;
    const char *first;
    uint64_t threads;
} state;

typedef struct states {
    state list[SHOWN_STATES];
    int count;
    unsigned waits; /* a bit for each kind */
} states;

static void add_state(states *all, const sim_warp *w, const sim_group *g, const chk_trail *trail) {
    state *s = all->list;
    while (s < all->list + all->count && (s->trail != trail || s->wait != g->wait))
        s++;
    if (s == all->list + SHOWN_STATES)
        return;
    if (s == all->list + all->count)
        all->list[all->count++] =
            (state){trail, g->wait, chk_name_of_lane(w, (uint32_t)__builtin_ctz(g->mask))};
    s->threads += (uint64_t)__builtin_popcount(g->mask);
    all->waits |= 1U << g->wait;
}

/* A warp that spins in one loop is cited by what it polls. */
static void add_block(states *all, const sim_block *block) {
    for (const sim_warp *w = block->warps; block->observed && w < block->warps + block->warp_count;
         w++) {
        const chk_site *polled = chk_warp_of(w)->polled;
        int spinning = 0;
        for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++)
            spinning += g->wait == SIM_READY;
        for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
            bool polls = g->wait == SIM_READY && spinning == 1 && polled && w->polled_before;
            add_state(all, w, g, (polls ? polled : chk_site_at(w, g->frame, g->next))->trail);
        }
    }
}

static states states_of_all_blocks(void) {
    states all = {0};
    for (const sim_block *each = sim_residents(gsim_process_device()); each;
         each = each->next_resident)
        add_block(&all, each);
    return all;
}

/* Those that spin come first, since the others mostly wait for them. */
static void cite_states(chk_finding *f, const states *all) {
    static const char *const doing[] = {[SIM_READY] = "spinning",
                                        [SIM_AT_COLLECTIVE] = "waiting for other lanes of the warp",
                                        [SIM_AT_BARRIER] = "waiting at a barrier"};
    for (sim_wait wait = SIM_READY; wait <= SIM_AT_BARRIER; wait++) {
        for (const state *s = all->list; s < all->list + all->count; s++) {
            if (s->wait != wait)
                continue;
            chk_add_side(f, s->trail, "%s%s %s", s->first,
                         s->threads > 1 ? chk_format(" and %zu more are", (size_t)s->threads - 1)
                                        : " is",
                         doing[wait]);
        }
    }
}

static void report_states(const states *all, const char *kind, const char *kernel,
                          const char *message, const char *hint) {
    chk_finding *f =
        chk_count(kind, all->list[0].trail, all->list[all->count - 1].trail, CHK_STUCK, 1);
    if (!chk_is_new(f))
        return;
    cite_states(f, all);
    f->record.finding.kernel = kernel;
    f->record.is_in_headers = false;
    chk_publish(f, message, hint);
}

/* Block 0 is the first to start after a turn (see sim/host/block_order.h), and the others still
 * wait. The finding has no count until one of them gets to its end with no help from outside. */
void chk_note_held_up(const sim_block *block) {
    const sim_launch *launch = block->launch;
    if (block->number || !launch->waits_for_unstarted)
        return;
    const chk_work *work = launch->observed;
    const states all = states_of_all_blocks();
    if (!all.count)
        return;
    const chk_trail **keys = work->inside->held_up;
    keys[0] = all.list[0].trail;
    keys[1] = all.list[all.count - 1].trail;
    chk_finding *f = chk_count("deadlock", keys[0], keys[1], CHK_HELD_UP, 0);
    if (!chk_is_new(f))
        return;
    cite_states(f, &all);
    f->record.finding.kernel = work->kernel;
    f->record.finding.severity = "warning";
    chk_publish(f,
                "the launch relies on the order in which blocks start: in reverse order, they fill "
                "the device and wait for blocks that have not started",
                "CUDA promises no order. Let each block take its number from a counter, with "
                "atomicAdd, in place of blockIdx; it then waits only for blocks that have started");
}

void chk_confirm_held_up(const sim_block *block) {
    const sim_launch *launch = block->launch;
    const chk_trail **keys = ((const chk_work *)launch->observed)->inside->held_up;
    const bool was_held_up = block->number >= launch->block_count - launch->started_before_turn;
    if (!keys[0] || !was_held_up || block->alive || !launch->waits_for_unstarted)
        return;
    chk_count("deadlock", keys[0], keys[1], CHK_HELD_UP, 1);
    keys[0] = NULL;
}

static const char *deadlock_advice(const sim_launch *launch, unsigned waits) {
    if (waits & 1U << SIM_READY) {
        if (launch->started < launch->block_count)
            return "wait only for blocks that have started: for a barrier across the grid, use a "
                   "cooperative launch of no more blocks than the device holds, or two launches. "
                   "Release a lock on every path";
        if (launch->config.is_cooperative && launch->finished)
            return "some blocks have ended; every block must come to each barrier of the grid";
        return "release a lock on every path, take several locks in one order, and see that some "
               "thread sets each flag that is waited for";
    }
    if (waits & 1U << SIM_AT_COLLECTIVE)
        return "every lane that a mask names must make the same call";
    return "each barrier must be reached by as many threads as it waits for";
}

void chk_report_stuck(const sim_block *block, const char *what) {
    const char *kernel = ((const chk_block *)block->observed)->work->kernel;
    const char *colon = strchr(what, ':');
    states all = {0};
    add_block(&all, block);
    bool spins = all.waits & 1U << SIM_READY;
    if (spins)
        all = states_of_all_blocks();
    if (!spins && all.waits & 1U << SIM_AT_COLLECTIVE)
        report_states(
            &all, "barrier", kernel,
            "lanes wait for others of their mask, which wait somewhere else",
            "take the call out of the branch, or give it the mask of the lanes that make it");
    report_states(&all, "deadlock", kernel,
                  chk_format("%s; the launch was abandoned", colon ? colon + 2 : what),
                  deadlock_advice(block->launch, all.waits));
    chk_check_skips_when_stuck(block);
}
