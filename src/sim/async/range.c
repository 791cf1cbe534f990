/* Checking an operation's ranges, and adding them to it.
 *
 * All checks come at the issue, while the thread and its call stack are at hand. The cluster keeps
 * a reference to each allocation that is named, so the bytes can safely move at any later time. */
#include "sim/async/engine.h"
#include "sim/run/gateway.h"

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
    if (!(bytes->address & (bytes->alignment - 1)) && sim_find_region(w, bytes->address, &found) &&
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

/* Whether the lanes are all aligned and in the first one's region. The loop has no branches, so
 * that the compiler can vectorise it. */
static bool lanes_fit(sim_entry *entry, sim_async_side *side, uint64_t *addresses, uint32_t lanes,
                      uint32_t size) {
    const uint32_t first = sim_first_lane(lanes);
    if (!find_side(entry, side, first, addresses[first], size, size))
        return false;
    SIM_EACH_LANE(idle, ~lanes)
        addresses[idle] = addresses[first];
    const uint64_t start = side->start;
    const uint64_t last_offset = side->size - size;
    uint64_t outside = 0; /* its sign bit is set if an offset is negative, or past the last */
    uint64_t bits = 0;
    for (int lane = 0; lane < SIM_LANES; lane++) {
        outside |= (addresses[lane] - start) | (last_offset - (addresses[lane] - start));
        bits |= addresses[lane];
    }
    return !(outside >> 63) && !(bits & (size - 1));
}

bool sim_copy_by_lanes(sim_entry *entry, uint32_t size, uint32_t reading) {
    sim_lane_copies *copies = &entry->copies;
    if (entry->operation.warp->observers ||
        (reading && !lanes_fit(entry, &entry->source, copies->from, reading, size)) ||
        !lanes_fit(entry, &entry->destination, copies->to, entry->operation.lanes, size))
        return false;
    copies->size = size;
    copies->reading = reading;
    return true;
}

void sim_repeat_range(sim_entry *entry, sim_async_range range) {
    if (range.destination)
        range.destination =
            locate(entry, &entry->destination, range.lane, &range.to, range.size, 1);
    add_range(entry, range);
}
