/* A block's storage, and taking its warps in turn.
 *
 * One allocation holds the sim_block with its warps, then its shared memory, and then each warp's
 * registers for the kernel's own frame. */
#include "base/hash.h"
#include "base/integer.h"
#include "sim/device.h"
#include "sim/lockstep/lockstep.h"
#include "sim/run/run.h"

#include <stdlib.h>

enum {
    ALIGNMENT = 128,
    TURN_INSTRUCTIONS = 16384,
    KEPT_LOCAL_BYTES = 4096, /* for each lane; a warp that has exited frees any more than this */

    /* A shuffled turn is at most 4, 8, ... or 512 instructions long, each as likely. */
    SHORTEST_TURN_LIMIT = 4,
    TURN_LIMITS = 8,
    ROUNDS_PER_SHUFFLED_SLICE = 4 /* on average */
};

/* A mask of the first `count` lanes or warps, from 1 to 32. */
static uint32_t first_bits(uint32_t count) {
    return SIM_ALL_LANES >> (SIM_LANES - count);
}

static uint32_t warp_count(const sim_launch *launch) {
    return (launch->thread_count + SIM_LANES - 1) / SIM_LANES;
}

static size_t header_bytes(const sim_launch *launch) {
    return gs_round_up(sizeof(sim_block) + warp_count(launch) * sizeof(sim_warp), ALIGNMENT);
}

static size_t shared_bytes(const sim_launch *launch) {
    const sim_variable *last = &launch->slots[SIM_DYNAMIC_SLOT];
    return gs_round_up(last->storage + last->size, ALIGNMENT);
}

/* There is always some room after the shared memory, since a vector load may read past its end. */
static size_t storage_bytes(const sim_launch *launch) {
    const size_t registers =
        (size_t)warp_count(launch) * launch->kernel->code.entry->register_bytes;
    return header_bytes(launch) + shared_bytes(launch) + gs_round_up(registers + 1, ALIGNMENT);
}

/* A warp gets its local memory only at its first turn, but that counts from the start. */
size_t sim_block_footprint(const sim_block *block) {
    const sim_launch *launch = block->launch;
    const size_t least =
        (size_t)block->warp_count * SIM_LANES * launch->kernel->code.entry->local_bytes;
    return storage_bytes(launch) + (block->stack_bytes > least ? block->stack_bytes : least);
}

sim_block *sim_block_create(sim_launch *launch) {
    const sim_code *code = launch->kernel->code.entry;
    sim_block *block = aligned_alloc(ALIGNMENT, storage_bytes(launch));
    if (!block)
        return NULL;
    memset(block, 0, storage_bytes(launch));
    block->launch = launch;
    block->shared = (char *)block + header_bytes(launch);
    block->slots = launch->slots;
    block->slot_count = launch->kernel->code.slot_count;
    block->warp_count = warp_count(launch);
    char *registers = block->shared + shared_bytes(launch);
    for (uint32_t k = 0; k < block->warp_count; k++) {
        sim_warp *w = &block->warps[k];
        w->block = block;
        w->index = k;
        w->root = (sim_frame){.code = code,
                              .register_bytes = code->register_bytes / SIM_LANES,
                              .registers = registers + (size_t)k * code->register_bytes};
    }
    if (sim_is_launch_observed(launch))
        sim_block_observe(block, &launch->device->observers);
    return block;
}

void sim_block_observe(sim_block *block, const sim_observers *observers) {
    block->observers = observers;
    for (uint32_t k = 0; k < block->warp_count; k++)
        block->warps[k].observers = observers;
}

void sim_block_destroy(sim_block *block) {
    for (sim_warp *w = block->warps; w < block->warps + block->warp_count; w++) {
        sim_drop_frames(w);
        if (w->alive)
            SIM_TELL(w->observers, leave, w, &w->root, w->alive);
        free(w->local);
    }
    if (block->cluster->alive)
        SIM_TELL(block->observers, block_end, block);
    free(block->lockstep);
    free(block);
}

void sim_block_wipe(sim_block *block) {
    for (sim_warp *w = block->warps; w < block->warps + block->warp_count; w++) {
        memset(w->root.registers, 0, w->root.code->register_bytes);
        if (w->local)
            memset(w->local, 0, (size_t)w->local_bytes * SIM_LANES);
    }
    sim_forget_formulas(block);
}

/* What only a warp that has run by itself can have changed. */
static void clear_warp(sim_warp *w) {
    w->root.grown_bytes = 0;
    w->frame = &w->root;
    w->owes_cluster_wait = false;
    w->cluster_arrivals = 0;
    w->register_limit = 0;
    w->has_uncommitted_product = false;
    w->product_groups = 0;
    w->polled = 0;
    w->polled_before = 0;
    w->fruitless_polls = 0;
    w->unfair_turns = 0;
    w->spinning = 0;
    memset(w->last_errors, 0, sizeof w->last_errors);
}

static void begin_warp(sim_warp *w, uint32_t threads_left) {
    w->alive = first_bits((uint32_t)gs_smaller(threads_left, SIM_LANES));
    w->root.lanes = w->alive;
    w->current = w->root.code->instructions;
    w->groups[0] = (sim_group){.next = w->current, .frame = &w->root, .mask = w->alive};
    w->group_count = 1;
    if (w->observers) {
        w->traced_by = w->observers->tracing_all;
        SIM_TELL_EACH(w->observers, call, w, &w->root, w->alive);
    }
}

void sim_block_begin(sim_block *block) {
    block->alive = first_bits(block->warp_count);
    block->runnable = block->alive;
    if (!block->is_in_lockstep) {
        memset(block->barriers, 0, sizeof block->barriers);
        for (uint32_t k = 0; k < block->warp_count; k++)
            clear_warp(&block->warps[k]);
    }
    if (shared_bytes(block->launch))
        memset(block->shared, 0, shared_bytes(block->launch));
    SIM_TELL(block->observers, block_begin, block);
    for (uint32_t k = 0; k < block->warp_count; k++)
        begin_warp(&block->warps[k], block->launch->thread_count - k * SIM_LANES);
    sim_begin_lockstep(block);
}

/* Runs a warp for about `length` instructions, and takes what it has run from the budget. */
static sim_outcome take_turn(sim_warp *w, int length, int *budget) {
    if (w->local_bytes < w->root.code->local_bytes)
        sim_reserve_local(w, 0, w->root.code->local_bytes);
    w->budget = length;
    const sim_outcome outcome = sim_warp_run(w, length < TURN_INSTRUCTIONS);
    *budget -= length - w->budget + 1;
    w->block->has_spun |= outcome == SIM_SPUN;
    if (!w->alive && w->local_bytes > KEPT_LOCAL_BYTES) {
        w->block->stack_bytes -= (size_t)w->local_bytes * SIM_LANES;
        free(w->local);
        w->local = NULL;
        w->local_bytes = 0;
    }
    return outcome;
}

static bool is_runnable(const sim_block *block, uint32_t warp) {
    return block->runnable >> warp & 1;
}

static uint32_t choose_warp(sim_block *block, bool is_reversed) {
    const uint32_t chosen = sim_choose(block->worker, block->warp_count);
    return is_reversed ? block->warp_count - 1 - chosen : chosen;
}

static int choose_turn_length(sim_worker *worker) {
    const uint32_t limit = (uint32_t)SHORTEST_TURN_LIMIT << sim_choose(worker, TURN_LIMITS);
    return 1 + (int)sim_choose(worker, limit);
}

/* Where several of Triton's warps load an element, the lowest stores it. The checker can tell
 * whether the others use a stale value only if that one goes first. */
static bool keeps_warps_in_order(const sim_block *block) {
    return block->launch->kernel->symbol->module->debug.language == PTX_TRITON;
}

/* Each runnable warp has a turn. If `shuffles`, each of those turns is short, and goes to a warp
 * that is chosen at random if that one can run. Returns whether the warps all only spun. */
static bool run_round(sim_block *block, bool shuffles, int *budget) {
    const bool may_reorder = !keeps_warps_in_order(block);
    const bool is_reversed = may_reorder && block->launch->device->settings.is_reversed;
    bool only_spun = true;
    uint32_t rest = block->runnable;
    while (rest) {
        uint32_t warp = is_reversed ? SIM_LANES - 1 - __builtin_clz(rest) : __builtin_ctz(rest);
        int length = TURN_INSTRUCTIONS;
        rest &= ~(1U << warp);
        if (shuffles && may_reorder) {
            const uint32_t chosen = choose_warp(block, is_reversed);
            length = choose_turn_length(block->worker);
            if (is_runnable(block, chosen))
                warp = chosen;
        }
        if (is_runnable(block, warp))
            only_spun &= take_turn(&block->warps[warp], length, budget) == SIM_SPUN;
    }
    return only_spun;
}

sim_outcome sim_block_run(sim_block *block, bool shuffles, int *budget) {
    if (block->is_in_lockstep)
        sim_run_in_lockstep(block, budget);
    if (block->is_in_lockstep && block->alive)
        return SIM_SPENT;
    while (block->runnable) {
        const uint64_t advances = block->cluster->advances;
        if (run_round(block, shuffles, budget) && block->cluster->advances == advances)
            return SIM_SPUN;
        if (!block->runnable)
            break;
        if (*budget <= 0 || (shuffles && sim_choose(block->worker, ROUNDS_PER_SHUFFLED_SLICE) == 0))
            return SIM_SPENT;
    }
    return block->alive ? SIM_BLOCKED : SIM_ENDED;
}

static uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed) {
    gs_digest digest = {.low = seed};
    gs_digest_bytes(&digest, bytes, size);
    return digest.low;
}

/* The groups' hashes are added up, since their order is no part of the state. Nor are the frames'
 * addresses. */
static uint64_t hash_warp(const sim_warp *w) {
    uint64_t hash = w->local ? hash_bytes(w->local, (size_t)w->local_bytes * SIM_LANES, 0) : 0;
    for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
        uint64_t of_group = sim_mix(sim_mix((uintptr_t)g->next, g->mask), g->wait);
        for (const sim_frame *frame = g->frame; frame; frame = frame->parent)
            of_group = hash_bytes(frame->registers, frame->code->register_bytes,
                                  of_group + (uintptr_t)frame->call);
        hash += of_group;
    }
    return hash + w->carry;
}

uint64_t sim_block_hash(const sim_block *block) {
    uint64_t hash = hash_bytes(block->shared, shared_bytes(block->launch), 0);
    SIM_EACH_LANE(warp, block->alive)
        hash = sim_mix(hash + warp, hash_warp(&block->warps[warp]));
    return hash;
}
