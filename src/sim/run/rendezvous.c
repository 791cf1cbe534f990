/* Bringing together the lanes of a collective: a shuffle, a vote, __syncwarp and the like.
 *
 * Each lane names the lanes that it needs in a member mask, which is the instruction's last source.
 * They may come by different paths, and even to different instructions of the same kind. Lanes that
 * have exited never count. */
#include "sim/run/run.h"

/* Leaves the lanes' first sources and member masks with the worker. Returns all the living lanes
 * that they name. */
static uint32_t gather_operands(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    sim_worker *worker = w->block->worker;
    uint64_t values[SIM_LANES];
    uint64_t member_masks[SIM_LANES];
    uint32_t named = mask;
    uint32_t unnamed = 0;
    sim_get(w, i->sources[0], values);
    sim_get(w, i->sources[i->source_count - 1], member_masks);
    SIM_EACH_LANE(lane, mask) {
        const uint32_t members = (uint32_t)member_masks[lane];
        const uint32_t itself = 1U << lane;
        worker->exchange[lane] = values[lane];
        worker->members[lane] = members | itself;
        named |= members;
        unnamed |= ~members & itself;
    }
    worker->unnamed = (worker->unnamed & ~mask) | unnamed;
    return named & w->alive;
}

/* The lanes whose member masks name exactly those living lanes. */
static uint32_t lanes_that_name(const sim_warp *w, uint32_t named) {
    const uint32_t *members = w->block->worker->members;
    uint32_t lanes = 0;
    for (int lane = 0; lane < SIM_LANES; lane++)
        lanes |= (uint32_t)((members[lane] & w->alive) == named) << lane;
    return lanes;
}

/* Each of `lanes` has all the lanes that it names beside it. This returns those that go on now: the
 * sets of lanes that agree on their member mask. Another lane may have come early with another
 * mask, for a later collective. If no set agrees, the masks are wrong, and no lane is held back. */
static uint32_t find_agreed(const sim_warp *w, uint32_t lanes) {
    const sim_worker *worker = w->block->worker;
    uint32_t agreed = 0;
    uint32_t rest = lanes & ~worker->unnamed;
    while (rest) {
        const uint32_t named = worker->members[sim_first_lane(rest)] & w->alive;
        const uint32_t agreeing = lanes_that_name(w, named);
        if (!(named & ~agreeing))
            agreed |= named;
        rest &= ~agreeing;
    }
    return agreed ? agreed | (lanes & worker->unnamed) : lanes;
}

static void run_collective(sim_warp *w, const sim_group *group, uint32_t taking_part) {
    w->block->worker->taking_part = taking_part;
    SIM_TELL(w->observers, collective, w, group, taking_part);
    group->next->run(w, group->next, group->mask);
}

bool sim_collect_at_once(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    if (gather_operands(w, i, mask) != mask || find_agreed(w, mask) != mask)
        return false;
    run_collective(w, &(sim_group){.next = i, .frame = w->frame, .mask = mask}, mask);
    return true;
}

/* The lanes that wait at that kind of instruction, and can go on because all that they name do too.
 */
static uint32_t find_complete(sim_warp *w, const sim_instruction *kind) {
    const uint32_t *members = w->block->worker->members;
    uint32_t lanes = 0;
    for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
        if (g->wait == SIM_AT_COLLECTIVE && sim_is_same_kind(g->next, kind)) {
            sim_enter(w, g->frame);
            gather_operands(w, g->next, g->mask);
            lanes |= g->mask;
        }
    }
    /* A lane that names a missing lane drops out, and so may make others drop out. */
    uint32_t before = 0;
    while (lanes != before) {
        before = lanes;
        SIM_EACH_LANE(lane, before)
            if (members[lane] & w->alive & ~lanes)
                lanes &= ~(1U << lane);
    }
    return find_agreed(w, lanes);
}

/* Moves the lanes out of the groups that wait at collectives, into `taken`. Returns how many groups
 * that makes. */
static int take_waiting_lanes(sim_warp *w, uint32_t lanes, sim_group taken[SIM_LANES]) {
    int count = 0;
    for (int k = w->group_count - 1; k >= 0; k--) {
        sim_group *g = &w->groups[k];
        if (g->wait != SIM_AT_COLLECTIVE || !(g->mask & lanes))
            continue;
        taken[count++] = (sim_group){
            .next = g->next, .frame = g->frame, .mask = g->mask & lanes, .wait = g->wait};
        g->mask &= ~lanes;
        if (!g->mask)
            *g = w->groups[--w->group_count];
    }
    return count;
}

/* Runs the first collective that is complete. False if none is. */
static bool run_one_waiting(sim_warp *w) {
    uint32_t lanes = 0;
    for (int k = 0; k < w->group_count && !lanes; k++)
        if (w->groups[k].wait == SIM_AT_COLLECTIVE && w->groups[k].next->flow == SIM_COLLECTIVE)
            lanes = find_complete(w, w->groups[k].next);
    if (!lanes)
        return false;
    sim_group taken[SIM_LANES];
    for (int k = take_waiting_lanes(w, lanes, taken) - 1; k >= 0; k--) {
        const sim_group *g = &taken[k];
        sim_enter(w, g->frame);
        run_collective(w, g, lanes);
        sim_group_add(w, g->next + 1, g->frame, g->mask, SIM_READY);
    }
    return true;
}

void sim_collect_waiting(sim_warp *w) {
    while (run_one_waiting(w))
        continue;
}

static void run_for_whole_warp(sim_warp *w, sim_group *g) {
    const sim_instruction *i = g->next;
    sim_enter(w, g->frame);
    w->current = i;
    i->run(w, i, g->mask);
    const sim_group done = *g;
    *g = w->groups[--w->group_count];
    sim_group_add(w, i + 1, done.frame, done.mask, SIM_READY);
}

void sim_gather_whole_warp(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    sim_group *g = sim_group_add(w, i, w->frame, mask, SIM_AT_COLLECTIVE);
    if (g->mask == SIM_ALL_LANES)
        run_for_whole_warp(w, g);
}

bool sim_give_up_on_whole_warp(sim_warp *w) {
    sim_group *g = w->groups;
    const sim_group *end = g + w->group_count;
    while (g < end && !(g->wait == SIM_AT_COLLECTIVE && g->next->flow == SIM_WHOLE_WARP))
        g++;
    if (g == end)
        return false;
    sim_enter(w, g->frame);
    w->current = g->next;
    bool goes_on = false;
    if (w->observers)
        SIM_EACH_LISTENER(each, w->observers, partial_warp)
    goes_on |= (*each)->partial_warp((*each)->self, w, g);
    if (!goes_on)
        sim_raise(w, sim_first_lane(g->mask), CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  "came to '%s' with %d lanes of its warp, but all 32 must run it together",
                  g->next->opcode, __builtin_popcount(g->mask));
    run_for_whole_warp(w, g);
    return true;
}
