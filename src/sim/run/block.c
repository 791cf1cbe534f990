/* A block's storage, and taking its warps in turn. */
#include "base/hash.h"
#include "base/integer.h"
#include "sim/run/run.h"

#include <stdlib.h>

enum {
    ALIGNMENT = 128,
    TURN = 16384,
    KEPT_LOCAL = 4096,
    /* A seeded schedule goes back to the plain order in a block that has been quiet this long, so
     * that if it is stuck, its states repeat. */
    SHUFFLED_QUIET_WORK = 1 << 18
};

static uint32_t warp_count(const sim_launch *launch) {
    return (launch->thread_count + SIM_LANES - 1) / SIM_LANES;
}

static size_t head_bytes(const sim_launch *launch) {
    return gs_round_up(sizeof(sim_block) + warp_count(launch) * sizeof(sim_warp), ALIGNMENT);
}

static size_t shared_bytes(const sim_launch *launch) {
    const sim_variable *last = &launch->slots[SIM_DYNAMIC_SLOT];
    return gs_round_up(last->storage + last->size, ALIGNMENT);
}

static size_t own_bytes(const sim_launch *launch) {
    size_t registers = (size_t)warp_count(launch) * launch->kernel->code.entry->register_bytes;
    return head_bytes(launch) + shared_bytes(launch) + gs_round_up(registers + 1, ALIGNMENT);
}

/* A warp gets its local memory only at its first turn, but that counts from the start. */
size_t sim_block_footprint(const sim_block *block) {
    const sim_launch *launch = block->launch;
    size_t least = (size_t)block->warp_count * SIM_LANES * launch->kernel->code.entry->local_bytes;
    return own_bytes(launch) + (block->stack_bytes > least ? block->stack_bytes : least);
}

sim_block *sim_block_create(sim_launch *launch) {
    const sim_code *code = launch->kernel->code.entry;
    sim_block *block = aligned_alloc(ALIGNMENT, own_bytes(launch));
    if (!block)
        return NULL;
    memset(block, 0, own_bytes(launch));
    block->launch = launch;
    block->shared = (char *)block + head_bytes(launch);
    block->slots = launch->slots;
    block->slot_count = launch->kernel->code.slot_count;
    block->warp_count = warp_count(launch);
    for (uint32_t k = 0; k < block->warp_count; k++) {
        sim_warp *w = &block->warps[k];
        w->block = block;
        w->index = k;
        w->observer = sim_observing;
        w->root =
            (sim_frame){code, .register_bytes = code->register_bytes / SIM_LANES,
                        block->shared + shared_bytes(launch) + (size_t)k * code->register_bytes};
    }
    return block;
}

void sim_block_destroy(sim_block *block) {
    for (sim_warp *w = block->warps; w < block->warps + block->warp_count; w++) {
        sim_drop_frames(w);
        if (w->alive)
            SIM_TELL(w->observer, leave, w, &w->root, w->alive);
        free(w->local);
    }
    if (block->alive)
        SIM_TELL(block->warps[0].observer, block_end, block);
    free(block);
}

void sim_block_begin(sim_block *block, uint64_t number) {
    const sim_launch *launch = block->launch;
    const uint32_t *grid = launch->config.grid;
    block->number = number;
    block->index[0] = (uint32_t)(number % grid[0]);
    block->index[1] = (uint32_t)(number / grid[0] % grid[1]);
    block->index[2] = (uint32_t)(number / grid[0] / grid[1]);
    block->alive = block->runnable = SIM_ALL_LANES >> (SIM_LANES - block->warp_count);
    block->quiet_work = 0;
    memset(block->barriers, 0, sizeof block->barriers);
    memset(block->shared, 0, shared_bytes(launch));
    SIM_TELL(block->warps[0].observer, block_begin, block);
    for (sim_warp *w = block->warps; w < block->warps + block->warp_count; w++) {
        int64_t lanes = gs_smaller(launch->thread_count - w->index * SIM_LANES, SIM_LANES);
        w->root.lanes = w->alive = SIM_ALL_LANES >> (SIM_LANES - lanes);
        w->groups[0] = (sim_group){w->root.code->instructions, &w->root, w->alive};
        w->group_count = 1;
        w->root.grown_bytes = 0;
        w->polled = w->polled_before = 0;
        memset(w->last_errors, 0, sizeof w->last_errors);
        w->frame = &w->root;
        w->current = w->root.code->instructions;
        w->is_traced = w->observer && w->observer->traces_all;
        SIM_TELL(w->observer, call, w, &w->root, w->alive);
    }
}

static sim_outcome take_turn(sim_warp *w, int length, int *budget) {
    if (w->local_bytes < w->root.code->local_bytes)
        sim_reserve_local(w, 0, w->root.code->local_bytes);
    w->budget = length;
    sim_outcome outcome = sim_warp_run(w, length < TURN);
    *budget -= length - w->budget + 1;
    w->block->has_spun |= outcome == SIM_SPUN;
    if (!w->alive && w->local_bytes > KEPT_LOCAL) {
        w->block->stack_bytes -= (size_t)w->local_bytes * SIM_LANES;
        free(w->local);
        w->local = NULL;
        w->local_bytes = 0;
    }
    return outcome;
}

static uint32_t choose_warp(sim_block *block) {
    uint32_t chosen = sim_choose(block->worker, block->warp_count);
    return sim.is_reversed ? block->warp_count - 1 - chosen : chosen;
}

/* Each runnable warp has a turn, or if `shuffles`, as many turns go to warps at random. Returns
 * whether they all only spun. */
static bool run_round(sim_block *block, bool shuffles, int *budget) {
    bool only_spun = true;
    for (uint32_t rest = block->runnable; rest;) {
        uint32_t next =
            (uint32_t)(sim.is_reversed ? SIM_LANES - 1 - __builtin_clz(rest) : __builtin_ctz(rest));
        rest &= ~(1U << next);
        uint32_t index = shuffles ? choose_warp(block) : next;
        int length = shuffles
                         ? 1 + (int)sim_choose(block->worker, 4U << sim_choose(block->worker, 8))
                         : TURN;
        index = block->runnable >> index & 1 ? index : next;
        if (block->runnable >> index & 1)
            only_spun &= take_turn(&block->warps[index], length, budget) == SIM_SPUN;
    }
    return only_spun;
}

static sim_outcome run_slice(sim_block *block, int *budget) {
    bool shuffles = sim.seed && block->quiet_work < SHUFFLED_QUIET_WORK;
    while (block->runnable) {
        if (run_round(block, shuffles, budget))
            return SIM_SPUN;
        if (block->runnable && (*budget <= 0 || (shuffles && !sim_choose(block->worker, 4))))
            return SIM_SPENT;
    }
    if (!block->alive) {
        SIM_TELL(block->warps[0].observer, block_end, block);
        return SIM_ENDED;
    }
    sim_report_block(block, GSIM_LAUNCH_FAILED,
                     "deadlock: every thread of a block waits for others");
    return SIM_FAULTED;
}

sim_outcome sim_block_run(sim_block *block, sim_worker *worker, int *budget) {
    int before = *budget;
    block->worker = worker;
    block->has_acted = block->has_spun = false;
    if (_setjmp(worker->escape))
        return SIM_FAULTED;
    sim_outcome outcome = run_slice(block, budget);
    block->quiet_work = block->has_acted ? 0
                                         : (int)gs_smaller(block->quiet_work + before - *budget,
                                                           SHUFFLED_QUIET_WORK);
    return outcome;
}

static uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed) {
    gs_digest digest = {seed};
    gs_digest_bytes(&digest, bytes, size);
    return digest.low;
}

/* Sums, since neither the order of the groups nor the frames' addresses are part of the state. */
static uint64_t hash_warp(const sim_warp *w) {
    uint64_t hash = w->local ? hash_bytes(w->local, (size_t)w->local_bytes * SIM_LANES, 0) : 0;
    for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
        uint64_t each = sim_mix(sim_mix((uintptr_t)g->next, g->mask), g->wait);
        for (const sim_frame *frame = g->frame; frame; frame = frame->parent)
            each = hash_bytes(frame->registers, frame->code->register_bytes,
                              each + (uintptr_t)frame->call);
        hash += each;
    }
    return hash + w->carry;
}

uint64_t sim_block_hash(const sim_block *block) {
    uint64_t hash = hash_bytes(block->shared, shared_bytes(block->launch), 0);
    SIM_EACH_LANE(index, block->alive)
        hash = sim_mix(hash + index, hash_warp(&block->warps[index]));
    return hash | 1;
}
