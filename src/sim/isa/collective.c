/* Shuffles, votes and their like. The scheduler gathers the lanes, and leaves what they offer with
 * the worker. */
#include "sim/isa/form.h"

static uint32_t members(const sim_worker *worker, uint32_t lane) {
    return worker->members[lane] & worker->taking_part;
}

static void put_both(sim_warp *w, const sim_instruction *i, const uint64_t *values, uint32_t flags,
                     uint32_t mask) {
    sim_put(w, i->results[0], values, mask);
    if (i->result_count == 2)
        sim_set_predicate(w, i->results[1], flags, mask);
}

uint32_t sim_shuffle_sources(const sim_warp *w, const sim_instruction *i, uint32_t *sources) {
    uint64_t b[SIM_LANES], c[SIM_LANES];
    bool is_up = sim_has(i, MOD_up);
    bool is_down = sim_has(i, MOD_down);
    bool is_xor = sim_has(i, MOD_bfly);
    uint32_t in_range = 0;
    sim_get(w, i->sources[1], b);
    sim_get(w, i->sources[2], c);
    for (int lane = 0; lane < SIM_LANES; lane++) {
        int step = b[lane] & 31;
        int segment = c[lane] >> 8 & 31;
        int bound = (lane & segment) | (c[lane] & 31 & ~segment);
        int from = is_up     ? lane - step
                   : is_down ? lane + step
                   : is_xor  ? lane ^ step
                             : (lane & segment) | (step & ~segment);
        bool is_valid = is_up ? from >= bound : from <= bound;
        sources[lane] = (uint32_t)(is_valid ? from : lane);
        in_range |= (uint32_t)is_valid << lane;
    }
    return in_range;
}

static void shuffle(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_worker *worker = w->block->worker;
    uint64_t values[SIM_LANES];
    uint32_t from[SIM_LANES];
    uint32_t in_range = sim_shuffle_sources(w, i, from);
    for (int lane = 0; lane < SIM_LANES; lane++)
        values[lane] = worker->taking_part >> from[lane] & 1 ? worker->exchange[from[lane]] : 0;
    put_both(w, i, values, in_range, mask);
}

static void vote(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_worker *worker = w->block->worker;
    uint64_t values[SIM_LANES];
    uint32_t ayes = 0;
    for (int lane = 0; lane < SIM_LANES; lane++)
        ayes |= (uint32_t)(worker->exchange[lane] & 1) << lane;
    for (uint32_t lane = 0; lane < SIM_LANES; lane++) {
        uint32_t all = members(worker, lane);
        uint32_t some = ayes & all;
        values[lane] = sim_has(i, MOD_ballot) ? some
                       : sim_has(i, MOD_any)  ? some != 0
                                              : some == all || (sim_has(i, MOD_uni) && !some);
    }
    sim_put(w, i->results[0], values, mask);
}

static void match(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_worker *worker = w->block->worker;
    uint64_t values[SIM_LANES] = {0};
    uint32_t unanimous = 0;
    SIM_EACH_LANE(lane, mask) {
        uint32_t same = 0;
        for (int other = 0; other < SIM_LANES; other++)
            same |= (uint32_t)(worker->exchange[other] == worker->exchange[lane]) << other;
        same &= members(worker, lane);
        unanimous |= (uint32_t)(same == members(worker, lane)) << lane;
        values[lane] = sim_has(i, MOD_any) || unanimous >> lane & 1 ? same : 0;
    }
    put_both(w, i, values, unanimous, mask);
}

static void reduce(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_worker *worker = w->block->worker;
    uint64_t values[SIM_LANES] = {0};
    uint64_t total = 0;
    uint32_t reduced = 0;
    SIM_EACH_LANE(lane, mask) {
        if (members(worker, lane) != reduced) {
            reduced = members(worker, lane);
            total = worker->exchange[lane];
            SIM_EACH_LANE(other, reduced & ~(1U << lane))
                total = sim_combine(i, total, worker->exchange[other], 0, PTX_GENERIC);
        }
        values[lane] = total;
    }
    sim_put(w, i->results[0], values, mask);
}

static void meet(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    (void)w;
    (void)i;
    (void)mask;
}

static void read_active(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t values[SIM_LANES];
    for (int lane = 0; lane < SIM_LANES; lane++)
        values[lane] = mask;
    sim_put(w, i->results[0], values, mask);
}

const sim_form sim_collective_forms[] = {
    {"shfl", "b32", "(sync) (up down bfly idx)", "T|=TUUU", NULL, shuffle, SIM_COLLECTIVE},
    {"vote", "pred", "(sync) (all any uni)", "P=PU", NULL, vote, SIM_COLLECTIVE},
    {"vote", "b32", "(sync) (ballot)", "T=PU", NULL, vote, SIM_COLLECTIVE},
    {"match", "b32 b64", "(sync) (all any)", "U|=TU", NULL, match, SIM_COLLECTIVE},
    {"redux", "s32 u32 b32", "(sync) (add min max and or xor)", "T=TU", NULL, reduce,
     SIM_COLLECTIVE},
    {"bar", "", "(warp) (sync)", "=U", NULL, meet, SIM_COLLECTIVE},
    {"activemask", "b32", "", "T=", NULL, read_active},
    {0}};
