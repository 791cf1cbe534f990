/* Completing an operation: moving its bytes, and then signalling its mbarrier.
 *
 * A wait with .read lets the thread use the source again, but promises nothing of the destination.
 * So the source is then *staged* in a buffer, and written only when something needs that. */
#include "sim/async/engine.h"
#include "sim/isa/atomic.h"

static char *bytes_at(const sim_region *region, uint64_t address) {
    return region->bytes + (address - region->start);
}

static void stage_sources(sim_entry *entry) {
    const sim_async *operation = &entry->operation;
    const sim_async_range *end = operation->ranges + operation->range_count;
    size_t size = 0;
    for (const sim_async_range *range = operation->ranges; range < end; range++)
        size += range->size;
    char *staged = sim_reserve_buffer(operation->warp, &entry->staged, size);
    for (const sim_async_range *range = operation->ranges; range < end; range++) {
        if (range->source)
            memcpy(staged, bytes_at(range->source, range->from), range->size);
        staged += range->size;
    }
    entry->held_bytes += size;
    operation->warp->block->cluster->async->held_bytes += size;
}

static void reduce_bytes(const sim_reduction *reduction, ptx_space space, char *to,
                         const char *from, uint32_t size) {
    const uint32_t element_size = ptx_types[reduction->type].size;
    for (uint32_t offset = 0; offset + element_size <= size; offset += element_size) {
        uint64_t value = 0;
        memcpy(&value, from + offset, element_size);
        sim_reduce_element(reduction, space, to + offset, value);
    }
}

/* Writes or reduces that many of a range's bytes, from `offset` on. */
SIM_INLINE void write_bytes(const sim_async *operation, const sim_async_range *range,
                            uint32_t offset, const void *from, uint32_t size) {
    char *to = bytes_at(range->destination, range->to + offset);
    if (operation->reduction.operation)
        reduce_bytes(&operation->reduction, range->destination->space, to, from, size);
    else if (size == SIM_FILL_BYTES) /* the usual size, for which this is not a call */
        memmove(to, from, SIM_FILL_BYTES);
    else
        memmove(to, from, size);
}

static void fill_range(const sim_async *operation, const sim_async_range *range) {
    for (uint32_t done = 0; done < range->size;) {
        const uint32_t first = (range->to + done) % SIM_FILL_BYTES;
        const uint32_t left = range->size - done;
        const uint32_t size = left < SIM_FILL_BYTES - first ? left : SIM_FILL_BYTES - first;
        write_bytes(operation, range, done, operation->fill + first, size);
        done += size;
    }
}

/* `staged` is NULL if the sources have yet to be read. */
static void write_ranges(const sim_async *operation, uint32_t lanes, const char *staged) {
    size_t staged_offset = 0;
    for (uint32_t k = 0; k < operation->range_count; k++) {
        const sim_async_range *range = &operation->ranges[k];
        const bool is_written = range->destination && lanes >> range->lane & 1;
        if (is_written && !range->source)
            fill_range(operation, range);
        else if (is_written)
            write_bytes(operation, range, 0,
                        staged ? staged + staged_offset : bytes_at(range->source, range->from),
                        range->size);
        staged_offset += range->size;
    }
}

/* With a constant size, each memcpy is one load and one store. */
SIM_INLINE void copy_lanes_of_size(const sim_entry *entry, uint32_t lanes, uint32_t size) {
    const sim_lane_copies *copies = &entry->copies;
    const uint32_t reading = lanes & copies->reading;
    char *destination = entry->destination.region->bytes;
    const char *source = reading ? entry->source.region->bytes : NULL;
    const uint64_t destination_start = entry->destination.start;
    const uint64_t source_start = entry->source.start;
    SIM_EACH_LANE(lane, reading)
        memcpy(destination + (copies->to[lane] - destination_start),
               source + (copies->from[lane] - source_start), size);
    SIM_EACH_LANE(lane, lanes & ~reading)
        memset(destination + (copies->to[lane] - destination_start), 0, size);
}

static void copy_lanes(const sim_entry *entry, uint32_t lanes) {
    switch (entry->copies.size) {
    case 4: copy_lanes_of_size(entry, lanes, 4); break;
    case 8: copy_lanes_of_size(entry, lanes, 8); break;
    default: copy_lanes_of_size(entry, lanes, 16);
    }
}

/* All the operation's lanes have written. */
static void finish(sim_entry *entry) {
    sim_async *operation = &entry->operation;
    sim_warp *w = operation->warp;
    sim_async_state *state = w->block->cluster->async;
    state->held_bytes -= entry->held_bytes;
    sim_set_stage(entry, &state->complete);
    if (entry->staged.bytes)
        sim_free_buffer(&entry->staged);
    if (operation->finish)
        operation->finish(operation);
    if (operation->mbarrier)
        sim_give_signal(entry);
    if (!w->observers || !operation->uncovered)
        sim_retire(entry);
}

void sim_complete_lanes(sim_entry *entry, uint32_t lanes, int parts) {
    sim_async *operation = &entry->operation;
    sim_warp *w = operation->warp;
    lanes &= parts == SIM_READS ? operation->unread : operation->unwritten;
    if (!lanes)
        return;
    if (operation->instruction->op == OP_ASYNC_ARRIVE)
        sim_complete_before(w, SIM_COPY_QUEUE, lanes, operation->number);

    /* Only operations of one lane are ever staged. */
    const bool is_staged = !(operation->unread & lanes);
    SIM_TELL(w->observers, async_complete, operation, lanes, is_staged ? SIM_WRITES : parts);
    operation->unread &= ~lanes;
    if (parts == SIM_READS) {
        stage_sources(entry);
        return;
    }
    if (entry->copies.size)
        copy_lanes(entry, lanes);
    else
        write_ranges(operation, lanes, is_staged ? entry->staged.bytes : NULL);
    w->block->has_acted |= entry->destination.space == PTX_GLOBAL && entry->destination.region;
    operation->unwritten &= ~lanes;
    if (!operation->unwritten)
        finish(entry);
}

bool sim_complete_earliest(sim_async_state *state) {
    sim_entry *earliest = TAILQ_FIRST(&state->incomplete);
    if (earliest)
        sim_complete_lanes(earliest, SIM_ALL_LANES, SIM_UPDATES);
    return earliest != NULL;
}
