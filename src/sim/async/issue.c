/* Building an operation, checking its ranges, and issuing it.
 *
 * All checks come at the issue, while the thread and its call stack are at hand. The cluster keeps
 * a reference to each allocation that is named, so the bytes can safely move at any later time. */
#include "sim/async/engine.h"
#include "sim/run/gateway.h"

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
    entry->operation = (sim_async){.instruction = i,
                                   .warp = w,
                                   .lanes = lanes,
                                   .proxy = proxy,
                                   .queue = SIM_NO_QUEUE,
                                   .ranges = entry->ranges.bytes};
    entry->source = (sim_async_side){.space = source_space};
    entry->destination = (sim_async_side){.space = destination_space};
    return &entry->operation;
}

void *sim_async_payload(sim_async *operation, size_t bytes) {
    sim_entry *entry = sim_entry_of(operation);
    operation->payload = sim_reserve_buffer(operation->warp, &entry->payload, bytes);
    return operation->payload;
}

/* ---- Ranges ---- */

/* The cluster's own copy of a region, with a plain start. */
static const sim_region *keep_region(sim_warp *w, const sim_region *found) {
    sim_async_state *state = sim_async_state_of(w);
    const uint64_t key = (uintptr_t)found->bytes;
    sim_region *kept = gs_dict_find(&state->regions, "", 0, key);
    if (kept && kept->size == found->size && kept->allocation == found->allocation)
        return kept;
    kept = sim_async_need(w, gs_arena_alloc(&state->arena, sizeof *kept));
    *kept = *found;
    kept->start = sim_plain_address(w->block->cluster, found->start);
    if (kept->allocation) {
        state->allocations =
            sim_async_need(w, gs_grow(&state->arena, state->allocations, state->allocation_count,
                                      sizeof(sim_allocation *)));
        state->allocations[state->allocation_count++] = kept->allocation;
        kept->allocation->references++;
    }
    sim_async_need(w, gs_dict_set(&state->regions, "", 0, key, kept) ? kept : NULL);
    return kept;
}

static bool is_usable(const sim_warp *w, const sim_region *region, const sim_stray *bytes,
                      bool may_be_remote) {
    if (bytes->size > region->size - (bytes->address - region->start))
        return false;
    if (region->space == PTX_CONST)
        return bytes->space == PTX_GLOBAL && bytes->access == SIM_READS;
    const bool is_remote = region->space == PTX_SHARED && region->block != w->block;
    return region->space == bytes->space && (may_be_remote || !is_remote);
}

const sim_region *sim_check_bytes(sim_warp *w, const sim_stray *bytes, bool may_be_remote) {
    sim_region found;
    if (bytes->address % bytes->alignment == 0 && sim_find_region(w, bytes->address, &found) &&
        is_usable(w, &found, bytes, may_be_remote))
        return keep_region(w, &found);
    bool goes_on = false;
    if (w->observers) {
        SIM_EACH_LISTENER(each, w->observers, async_stray) {
            goes_on |= (*each)->async_stray((*each)->self, w, bytes);
        }
    }
    if (!goes_on)
        sim_refuse_access(w, bytes->lane, bytes->access, bytes->address, bytes->size,
                          bytes->alignment);
    return NULL;
}

/* Makes the side describe the region that holds the bytes. False if they are stray. */
static bool find_side(sim_entry *entry, sim_async_side *side, uint32_t lane, uint64_t address,
                      uint32_t size, uint32_t alignment) {
    const sim_async *operation = &entry->operation;
    const bool is_source = side == &entry->source;
    const int writes = operation->reduction.operation ? SIM_UPDATES : SIM_WRITES;
    const sim_stray bytes = {.lane = lane,
                             .access = is_source ? SIM_READS : writes,
                             .address = address,
                             .size = size,
                             .alignment = alignment,
                             .space = side->space};
    const bool may_be_remote = !is_source && sim_has(operation->instruction, MOD_SHARED_CLUSTER);
    const sim_region *region = sim_check_bytes(operation->warp, &bytes, may_be_remote);
    if (!region)
        return false;
    const uint64_t mapping = address - sim_plain_address(operation->warp->block->cluster, address);
    side->start = region->start + mapping;
    side->size = region->size;
    side->region = region;
    return true;
}

/* The region that holds the bytes, or NULL if they are stray. It makes `*address` plain. */
SIM_INLINE const sim_region *locate(sim_entry *entry, sim_async_side *side, uint32_t lane,
                                    uint64_t *address, uint32_t size, uint32_t alignment) {
    const uint64_t offset = *address - side->start;
    const bool is_known =
        offset < side->size && size <= side->size - offset && !(*address & (alignment - 1));
    if (!is_known && !find_side(entry, side, lane, *address, size, alignment))
        return NULL;
    *address += side->region->start - side->start;
    return side->region;
}

SIM_INLINE bool continues(const sim_async_range *last, const sim_async_range *next) {
    return last->lane == next->lane && last->source == next->source &&
           last->destination == next->destination &&
           (!next->source || last->from + last->size == next->from) &&
           (!next->destination || last->to + last->size == next->to) &&
           next->size <= UINT32_MAX - last->size;
}

SIM_INLINE void add_range(sim_entry *entry, sim_async_range range) {
    sim_async *operation = &entry->operation;
    const uint32_t count = operation->range_count;
    if (!range.source && !range.destination)
        return;
    if (count && continues(&operation->ranges[count - 1], &range)) {
        operation->ranges[count - 1].size += range.size;
        return;
    }
    const size_t bytes = (count + (size_t)1) * sizeof range;
    if (bytes > entry->ranges.capacity)
        operation->ranges = sim_reserve_buffer(operation->warp, &entry->ranges, bytes);
    operation->ranges[operation->range_count++] = range;
}

void sim_async_copy(sim_async *operation, uint32_t lane, uint64_t to, uint64_t from, uint32_t size,
                    uint32_t alignment) {
    sim_entry *entry = sim_entry_of(operation);
    if (!size)
        return;
    const sim_region *source = locate(entry, &entry->source, lane, &from, size, alignment);
    const sim_region *destination = locate(entry, &entry->destination, lane, &to, size, alignment);
    add_range(entry, (sim_async_range){.source = source,
                                       .destination = destination,
                                       .from = from,
                                       .to = to,
                                       .size = size,
                                       .lane = lane});
}

void sim_async_fill(sim_async *operation, uint32_t lane, uint64_t to, uint32_t size,
                    uint32_t alignment) {
    sim_entry *entry = sim_entry_of(operation);
    if (!size)
        return;
    const sim_region *destination = locate(entry, &entry->destination, lane, &to, size, alignment);
    add_range(entry,
              (sim_async_range){.destination = destination, .to = to, .size = size, .lane = lane});
}

void sim_async_read(sim_async *operation, uint32_t lane, uint64_t from, uint32_t size,
                    uint32_t alignment) {
    sim_entry *entry = sim_entry_of(operation);
    if (!size)
        return;
    const sim_region *source = locate(entry, &entry->source, lane, &from, size, alignment);
    add_range(entry, (sim_async_range){.source = source, .from = from, .size = size, .lane = lane});
}

/* ---- The issue ---- */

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
        if (range.destination) {
            range.to = in_rank(cluster, range.to, rank);
            range.destination =
                locate(entry, &entry->destination, range.lane, &range.to, range.size, 1);
        }
        add_range(entry, range);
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
        sim_raise(operation->warp, sim_first_lane(operation->lanes), CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  "gave '%s' the mask %#x, but its cluster has no block of rank %u or more",
                  operation->instruction->opcode, ranks, cluster->size);
    SIM_EACH_LANE(rank, ranks) {
        sim_async *copy = copy_for_rank(model, rank);
        copy->is_repeat = rank != sim_first_lane(ranks);
        sim_async_issue(copy);
    }
    sim_set_stage(model, &cluster->async->spare);
}
