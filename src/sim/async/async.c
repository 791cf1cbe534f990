/* A cluster's asynchronous state: making it, ending it, and its lists of operations. */
#include "sim/async/async.h"

#include "sim/async/engine.h"

#include <stdlib.h>

enum {
    /* Time starts to skip after this many rounds. Each skip is of 2^50 ns, or 13 days. */
    PATIENT_ROUNDS = 4096,
    SKIP_BITS = 50,
    MOST_SKIPS = 2048
};

static uint32_t warp_count(const sim_cluster *cluster) {
    return cluster->size * cluster->blocks[0]->warp_count;
}

static void clear_warps(sim_cluster *cluster) {
    sim_warp_state *warps = cluster->async->warps;
    for (sim_warp_state *each = warps; each < warps + warp_count(cluster); each++) {
        each->failed_lanes = 0;
        each->stalled_rounds = 0;
        for (sim_warp_queue *queue = each->queues; queue < each->queues + SIM_QUEUE_COUNT;
             queue++) {
            queue->lanes = 0;
            TAILQ_INIT(&queue->ahead);
            TAILQ_INIT(&queue->behind);
        }
    }
}

static void begin_cluster(sim_cluster *cluster) {
    sim_async_state *state = cluster->async;
    state->issued = 0;
    state->held_bytes = 0;
    state->is_ending = false;
    state->regions = (gs_dict){.arena = &state->arena};
    state->mbarriers = (gs_dict){.arena = &state->arena};
    state->allocations = NULL;
    state->allocation_count = 0;
    state->first_mbarrier = NULL;
    clear_warps(cluster);
}

void *sim_async_need(sim_warp *w, void *allocated) {
    if (!allocated)
        sim_raise(w, 0, CUDA_ERROR_OUT_OF_MEMORY,
                  "needs more memory for asynchronous operations than the host has");
    return allocated;
}

sim_async_state *sim_async_state_of(sim_warp *w) {
    sim_cluster *cluster = w->block->cluster;
    if (cluster->async)
        return cluster->async;
    sim_async_state *state =
        sim_async_need(w, calloc(1, sizeof *state + warp_count(cluster) * sizeof *state->warps));
    TAILQ_INIT(&state->unissued);
    TAILQ_INIT(&state->incomplete);
    TAILQ_INIT(&state->complete);
    TAILQ_INIT(&state->spare);
    cluster->async = state;
    begin_cluster(cluster);
    return state;
}

sim_async_range sim_no_ranges[1];

void *sim_reserve_buffer(sim_warp *w, sim_buffer *buffer, size_t bytes) {
    if (bytes > buffer->capacity) {
        const size_t capacity = bytes > 2 * buffer->capacity ? bytes : 2 * buffer->capacity;
        buffer->bytes = sim_async_need(w, realloc(buffer->bytes, capacity));
        buffer->capacity = capacity;
    }
    return buffer->bytes;
}

void sim_free_buffer(sim_buffer *buffer) {
    free(buffer->bytes);
    *buffer = (sim_buffer){0};
}

void sim_set_stage(sim_entry *entry, sim_entries *stage) {
    if (entry->stage)
        TAILQ_REMOVE(entry->stage, entry, in_stage);
    entry->stage = stage;
    TAILQ_INSERT_TAIL(stage, entry, in_stage);
}

void sim_set_line(sim_entry *entry, sim_entries *line) {
    if (entry->line)
        TAILQ_REMOVE(entry->line, entry, in_line);
    entry->line = line;
    if (line)
        TAILQ_INSERT_TAIL(line, entry, in_line);
}

void sim_retire(sim_entry *entry) {
    const sim_warp *w = entry->operation.warp;
    SIM_TELL(w->observers, async_end, &entry->operation);
    sim_set_line(entry, NULL);
    sim_set_stage(entry, &w->block->cluster->async->spare);
}

/* Drops what is left of the cluster's operations, mbarriers and regions. */
static void forget_cluster(sim_cluster *cluster) {
    sim_async_state *state = cluster->async;
    while (!TAILQ_EMPTY(&state->unissued))
        sim_set_stage(TAILQ_FIRST(&state->unissued), &state->spare);
    while (!TAILQ_EMPTY(&state->complete))
        sim_retire(TAILQ_FIRST(&state->complete));
    while (!TAILQ_EMPTY(&state->incomplete))
        sim_retire(TAILQ_FIRST(&state->incomplete));
    for (sim_mbarrier_entry *each = state->first_mbarrier; each; each = each->next)
        SIM_TELL(cluster->blocks[0]->observers, mbarrier_end, &each->mbarrier);
    for (size_t k = 0; k < state->allocation_count; k++)
        sim_allocation_release(state->allocations[k]);
    gs_arena_free(&state->arena);
}

/* What the block has issued stays incomplete, since its cluster's other blocks may wait for it. */
void sim_async_exit_block(sim_block *block) {
    for (const sim_warp *w = block->warps; w < block->warps + block->warp_count; w++)
        sim_warp_state_of(w)->failed_lanes = 0;
}

void sim_async_end_cluster(sim_cluster *cluster) {
    cluster->async->is_ending = true;
    while (sim_complete_earliest(cluster->async))
        continue;
    forget_cluster(cluster);
    begin_cluster(cluster);
}

static void count_stalled_round(sim_cluster *cluster) {
    sim_async_state *state = cluster->async;
    const bool has_advanced = state->stalled_at != cluster->advances;
    state->stalled_at = cluster->advances;
    for (sim_warp_state *each = state->warps; each < state->warps + warp_count(cluster); each++) {
        if (has_advanced || !each->has_failed_in_round)
            each->stalled_rounds = 0;
        else if (each->stalled_rounds < PATIENT_ROUNDS)
            each->stalled_rounds++;
        each->has_failed_in_round = false;
    }
}

bool sim_async_help(sim_cluster *cluster) {
    if (sim_complete_earliest(cluster->async))
        return true;
    count_stalled_round(cluster);
    return false;
}

bool sim_async_skip_time(sim_warp *w, uint64_t *time) {
    sim_warp_state *own = sim_warp_state_of(w);
    if (own->stalled_rounds < PATIENT_ROUNDS) {
        own->skips = 0;
        return false;
    }
    if (own->skips < MOST_SKIPS)
        own->skips++;
    *time = (uint64_t)(MOST_SKIPS + own->skips) << SKIP_BITS;
    return true;
}

/* An mbarrier's counts are in its bytes, which the block's hash has. */
uint64_t sim_async_hash(const sim_cluster *cluster) {
    uint64_t hash = 0;
    const sim_entry *each;
    TAILQ_FOREACH(each, &cluster->async->incomplete, in_stage) {
        hash = sim_mix(hash, (uintptr_t)each->operation.instruction + each->operation.unwritten);
    }
    return hash;
}

void sim_async_destroy(sim_cluster *cluster) {
    forget_cluster(cluster);
    for (sim_entry *each = TAILQ_FIRST(&cluster->async->spare), *next; each; each = next) {
        next = TAILQ_NEXT(each, in_stage);
        sim_free_buffer(&each->ranges);
        sim_free_buffer(&each->payload);
        sim_free_buffer(&each->staged);
        free(each);
    }
    free(cluster->async);
    cluster->async = NULL;
}
