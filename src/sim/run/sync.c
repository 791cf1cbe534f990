/* Lanes that wait for lanes, and warps that wait for warps. Those that have exited never count. */
#include "sim/run/run.h"

/* Leaves with the worker what the lanes offer, and returns all the lanes that they name. */
static uint32_t offer(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    sim_worker *worker = w->block->worker;
    uint64_t values[SIM_LANES], masks[SIM_LANES];
    uint32_t named = mask;
    uint32_t unnamed = 0;
    sim_get(w, i->sources[0], values);
    sim_get(w, i->sources[i->source_count - 1], masks);
    SIM_EACH_LANE(lane, mask) {
        worker->exchange[lane] = values[lane];
        named |= worker->members[lane] = (uint32_t)masks[lane] | 1U << lane;
        unnamed |= ~(uint32_t)masks[lane] & 1U << lane;
    }
    worker->unnamed = (worker->unnamed & ~mask) | unnamed;
    return named & w->alive;
}

/* Of lanes that all have those they name beside them, the ones that go on. A lane may have come
 * early with another mask, for a later meeting. Where the masks are wrong, nobody is held back. */
static uint32_t find_agreed(const sim_warp *w, uint32_t lanes) {
    const sim_worker *worker = w->block->worker;
    uint32_t agreed = 0;
    for (uint32_t rest = lanes & ~worker->unnamed, same; rest; rest &= ~same) {
        uint32_t named = worker->members[__builtin_ctz(rest)] & w->alive;
        same = 0;
        for (int lane = 0; lane < SIM_LANES; lane++)
            same |= (uint32_t)((worker->members[lane] & w->alive) == named) << lane;
        agreed |= named & ~same ? 0 : named;
    }
    return agreed ? agreed | (lanes & worker->unnamed) : lanes;
}

static void carry_out(sim_warp *w, const sim_group *group, uint32_t taking_part) {
    w->block->worker->taking_part = taking_part;
    SIM_TELL(w->observer, collective, w, group, taking_part);
    group->next->run(w, group->next, group->mask);
}

bool sim_collect_at_once(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    if (offer(w, i, mask) != mask || find_agreed(w, mask) != mask)
        return false;
    carry_out(w, &(sim_group){i, w->frame, mask}, mask);
    return true;
}

static bool is_same_kind(const sim_instruction *a, const sim_instruction *b) {
    return a->form == b->form && memcmp(a->modifiers, b->modifiers, sizeof a->modifiers) == 0;
}

/* The waiting lanes that have all they name waiting too, at that kind of instruction. */
static uint32_t find_complete(sim_warp *w, const sim_instruction *kind) {
    const uint32_t *members = w->block->worker->members;
    uint32_t lanes = 0;
    for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
        if (g->wait == SIM_AT_COLLECTIVE && is_same_kind(g->next, kind)) {
            sim_enter(w, g->frame);
            offer(w, g->next, g->mask);
            lanes |= g->mask;
        }
    }
    for (uint32_t before = 0; lanes != before;) {
        before = lanes;
        SIM_EACH_LANE(lane, before)
            if (members[lane] & w->alive & ~lanes)
                lanes &= ~(1U << lane);
    }
    return find_agreed(w, lanes);
}

/* Takes those of the lanes that wait in that way out of their groups. */
static int take_groups(sim_warp *w, sim_wait wait, uint32_t lanes, sim_group *taken) {
    int count = 0;
    for (int k = w->group_count; k--;) {
        sim_group *g = &w->groups[k];
        if (g->wait != wait || !(g->mask & lanes))
            continue;
        taken[count++] = (sim_group){g->next, g->frame, g->mask & lanes, wait};
        g->mask &= ~lanes;
        if (!g->mask)
            *g = w->groups[--w->group_count];
    }
    return count;
}

void sim_collect_waiting(sim_warp *w) {
    for (int k = 0; k < w->group_count; k++) {
        uint32_t lanes =
            w->groups[k].wait == SIM_AT_COLLECTIVE ? find_complete(w, w->groups[k].next) : 0;
        if (!lanes)
            continue;
        sim_group taken[SIM_LANES];
        for (int count = take_groups(w, SIM_AT_COLLECTIVE, lanes, taken); count--;) {
            sim_enter(w, taken[count].frame);
            carry_out(w, &taken[count], lanes);
            sim_group_add(w, taken[count].next + 1, taken[count].frame, taken[count].mask,
                          SIM_READY);
        }
        k = -1;
    }
}

static void give_reduction(sim_warp *w, const sim_group *g, const sim_barrier *barrier) {
    const sim_instruction *i = g->next;
    uint64_t values[SIM_LANES];
    for (int lane = 0; lane < SIM_LANES; lane++)
        values[lane] = sim_has(i, MOD_popc)  ? barrier->ones
                       : sim_has(i, MOD_and) ? barrier->ones == barrier->threads
                                             : barrier->ones != 0;
    sim_enter(w, g->frame);
    sim_put(w, i->results[0], values, g->mask);
}

/* All its groups are at barriers, at different instructions or in different frames. */
static void release(sim_warp *w, const sim_barrier *barrier) {
    for (sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
        if (g->next->result_count)
            give_reduction(w, g, barrier);
        g->next++;
        g->wait = SIM_READY;
    }
    w->block->runnable |= 1U << w->index;
}

static void open_if_full(sim_block *block, int id) {
    sim_barrier *barrier = &block->barriers[id];
    bool is_full = barrier->expected ? barrier->arrivals >= barrier->expected
                                     : !(block->alive & ~barrier->arrived);
    if (!barrier->arrivals || !is_full)
        return;
    SIM_TELL(block->warps[0].observer, barrier, block, id, barrier->waiting);
    SIM_EACH_LANE(index, barrier->waiting)
        release(&block->warps[index], barrier);
    *barrier = (sim_barrier){0};
}

static uint32_t operand_of(sim_warp *w, const sim_group *g, int k) {
    sim_enter(w, g->frame);
    return (uint32_t)sim_get_lane(w, g->next->sources[k], (uint32_t)__builtin_ctz(g->mask));
}

void sim_arrive(sim_warp *w) {
    const sim_group *first = w->groups;
    const sim_group *end = first + w->group_count;
    uint32_t id = 0;
    for (const sim_group *g = first; g < end; g++) {
        if (g->wait != SIM_AT_BARRIER || (g > first && operand_of(w, g, 0) != id))
            return;
        id = operand_of(w, g, 0);
    }
    const sim_instruction *i = w->current = first->next;
    bool has_count = i->source_count - i->result_count == 2;
    bool waits = false;
    uint32_t threads = has_count ? operand_of(w, first, 1) : 0;
    if (id >= SIM_BARRIERS || threads % SIM_LANES)
        sim_raise(w, (uint32_t)__builtin_ctz(first->mask), GSIM_ILLEGAL_INSTRUCTION,
                  "came to barrier %u for %u threads; there are %d, and each counts whole warps",
                  id, threads, SIM_BARRIERS);
    sim_barrier *barrier = &w->block->barriers[id];
    for (const sim_group *g = first; g < end; g++) {
        waits |= !sim_has(g->next, MOD_arrive);
        if (!g->next->result_count)
            continue;
        sim_enter(w, g->frame);
        uint32_t ones = sim_predicate(w, g->next->sources[g->next->source_count - 1]) & g->mask;
        barrier->ones += (uint32_t)__builtin_popcount(ones);
        barrier->threads += (uint32_t)__builtin_popcount(g->mask);
    }
    SIM_TELL(w->observer, arrive, w, (int)id);
    barrier->expected = threads / SIM_LANES;
    barrier->arrivals++;
    barrier->arrived |= 1U << w->index;
    barrier->waiting |= (uint32_t)waits << w->index;
    if (!waits)
        release(w, barrier);
    open_if_full(w->block, (int)id);
}

void sim_retire_warp(sim_warp *w) {
    sim_block *block = w->block;
    block->alive &= ~(1U << w->index);
    if (block->alive & ~block->runnable)
        for (int id = 0; id < SIM_BARRIERS; id++)
            open_if_full(block, id);
}
