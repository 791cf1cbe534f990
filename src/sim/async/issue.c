/* Beginning an operation, and issuing it once its ranges have been added. */
#include "sim/async/engine.h"

#include <stdlib.h>

/* Once a cluster's incomplete operations take this much of the host's memory, the earliest
 * complete. It is more than copies into all of a block's shared memory need. */
enum { MOST_HELD_BYTES = 8 << 20 };

sim_async *sim_async_begin(sim_warp *w, const sim_instruction *i, uint32_t lanes, sim_proxy proxy,
                           ptx_space destination_space, ptx_space source_space) {
    w->current = i;
    sim_async_state *state = sim_async_state_of(w);
    sim_entry *entry = TAILQ_LAST(&state->spare, sim_entries);
    if (!entry)
        entry = sim_async_need(w, calloc(1, sizeof *entry));
    sim_set_stage(entry, &state->unissued);
    entry->operation =
        (sim_async){.instruction = i,
                    .warp = w,
                    .lanes = lanes,
                    .proxy = proxy,
                    .queue = SIM_NO_QUEUE,
                    .ranges = entry->ranges.bytes ? entry->ranges.bytes : sim_no_ranges};
    entry->copies.size = 0;
    entry->source = (sim_async_side){.space = source_space};
    entry->destination = (sim_async_side){.space = destination_space};
    return &entry->operation;
}

void *sim_async_payload(sim_async *operation, size_t bytes) {
    sim_entry *entry = sim_entry_of(operation);
    operation->payload = sim_reserve_buffer(operation->warp, &entry->payload, bytes);
    return operation->payload;
}

void sim_async_signal(sim_async *operation, uint64_t mbarrier, uint32_t bytes) {
    operation->mbarrier =
        sim_find_mbarrier(operation->warp, sim_first_lane(operation->lanes), mbarrier);
    operation->transaction_bytes = bytes;
}

/* Whether the operation may signal its mbarrier. The issuing thread takes the blame if not. */
static bool can_signal(sim_entry *entry) {
    const sim_region *written = entry->destination.region;
    sim_mbarrier_step step = sim_step_of(&entry->operation);
    step.operation = NULL;
    const sim_block *owner = step.mbarrier->region->block;
    if (written && written->block != owner) {
        sim_misuse(&step, SIM_MBARRIER_REMOTE,
                   "it is in the block of rank %u, and the destination is not", owner->rank);
        return false;
    }
    return sim_check_mbarrier(&step);
}

void sim_async_issue(sim_async *operation) {
    sim_entry *entry = sim_entry_of(operation);
    sim_cluster *cluster = operation->warp->block->cluster;
    sim_async_state *state = cluster->async;
    if (operation->mbarrier && !can_signal(entry))
        operation->mbarrier = NULL;
    while (state->held_bytes > MOST_HELD_BYTES)
        sim_complete_earliest(state);

    operation->number = ++state->issued;
    operation->unread = operation->lanes;
    operation->unwritten = operation->lanes;
    entry->held_bytes = sizeof *entry + operation->range_count * sizeof *operation->ranges;
    state->held_bytes += entry->held_bytes;
    sim_set_stage(entry, &state->incomplete);
    if (operation->queue != SIM_NO_QUEUE)
        sim_join_queue(entry);
    else if (operation->mbarrier)
        sim_expect_signal(entry);
    SIM_TELL(operation->warp->observers, async_issue, operation);
}

/* The generic address that a plain one has in the block of that rank. */
static uint64_t in_rank(const sim_cluster *cluster, uint64_t address, uint32_t rank) {
    return SIM_SHARED_WINDOW + sim_map_address(cluster, (uint32_t)address, rank);
}

/* A new operation that does in the block of that rank what the model would do in its own. */
static sim_async *copy_for_rank(const sim_entry *model, uint32_t rank) {
    const sim_async *original = &model->operation;
    sim_warp *w = original->warp;
    const sim_cluster *cluster = w->block->cluster;
    sim_async *copy = sim_async_begin(w, original->instruction, original->lanes, original->proxy,
                                      model->destination.space, model->source.space);
    sim_entry *entry = sim_entry_of(copy);
    copy->reduction = original->reduction;
    copy->finish = original->finish;
    memcpy(copy->fill, original->fill, sizeof copy->fill);
    if (original->payload)
        memcpy(sim_async_payload(copy, model->payload.capacity), original->payload,
               model->payload.capacity);
    for (uint32_t k = 0; k < original->range_count; k++) {
        sim_async_range range = original->ranges[k];
        range.to = in_rank(cluster, range.to, rank);
        sim_repeat_range(entry, range);
    }
    if (original->mbarrier)
        sim_async_signal(copy, in_rank(cluster, original->mbarrier->address, rank),
                         original->transaction_bytes);
    return copy;
}

void sim_async_multicast(sim_async *operation, uint32_t ranks) {
    sim_entry *model = sim_entry_of(operation);
    sim_cluster *cluster = operation->warp->block->cluster;
    if (ranks >> cluster->size)
        sim_raise(operation->warp, sim_first_lane(operation->lanes), CUDA_ERROR_LAUNCH_FAILED,
                  "gave '%s' the mask %#x, but its cluster has no block of rank %u or more",
                  operation->instruction->opcode, ranks, cluster->size);
    SIM_EACH_LANE(rank, ranks) {
        sim_async *copy = copy_for_rank(model, rank);
        copy->is_repeat = rank != sim_first_lane(ranks);
        sim_async_issue(copy);
    }
    sim_set_stage(model, &cluster->async->spare);
}
