/* Records a step whose elements do not go by lanes, as those of a plain access do: one side of an
 * asynchronous copy, or the load or the store of a matrix. */
#include "analysis/trace/state.h"

/* A tile has many elements, so these do not count towards their thread's window, and a block has
 * room for this many instead. */
enum { MAX_BATCHED = 12000 };

trace_batch trace_begin_batch(trace_block *b, sim_warp *w, const sim_instruction *i,
                              report_step step) {
    return (trace_batch){.block = b, .warp = w, .instruction = i, .step = step};
}

const trace_array *trace_array_of(trace_batch *batch, const sim_region *region, uint64_t address) {
    return trace_array_at(batch->block, batch->warp, batch->instruction, region, address);
}

uint64_t trace_bits_at(const sim_region *region, uint64_t address, unsigned size) {
    const uint64_t offset = address - region->start;
    uint64_t bits = 0;
    memcpy(&bits, region->bytes + offset,
           size < region->size - offset ? size : region->size - offset);
    return bits;
}

static void fill_entry(const trace_batch *batch, const trace_element *e, report_access *entry) {
    trace_block *b = batch->block;
    const unsigned size = e->array->element_size;
    const bool is_read = batch->step.kind == STEP_READ;
    *entry =
        (report_access){.thread = trace_thread_of(batch->warp, e->lane),
                        .array = e->array->number,
                        .marks = e->marks,
                        .index = report_floor_div((int64_t)(e->address - e->array->zero), size),
                        .value = REPORT_UNDEFINED_VALUE};
    if (!e->region)
        entry->marks |= MARK_STRAY;
    else if (is_read && trace_is_undefined(b, batch->warp, e->region, e->address, 1))
        entry->marks |= MARK_UNDEFINED;
    else if (!e->is_unknown)
        entry->value =
            trace_value_text(&b->scratch, e->array, batch->instruction,
                             is_read ? trace_bits_at(e->region, e->address, size) : e->bits, size);
    trace_add_sources(b, entry, e->sources);
}

trace_reads trace_add_element(trace_batch *batch, const trace_element *e) {
    trace_block *b = batch->block;
    const uint32_t thread = trace_thread_of(batch->warp, e->lane);
    const bool is_result = batch->step.kind != STEP_READ && !e->array->is_shared &&
                           b->accesses[thread] > b->launch->from;
    b->batched_accesses++;
    batch->lanes |= 1U << e->lane;
    if (!(trace_is_in_window(b, thread) || is_result) ||
        b->traced_batched >= (is_result ? 2 * MAX_BATCHED : MAX_BATCHED))
        return TRACE_PARTIAL;
    b->traced_batched++;
    batch->entries = ana_need(&b->tracer->heap, gs_grow(&b->scratch, batch->entries, batch->count,
                                                        sizeof *batch->entries));
    fill_entry(batch, e, &batch->entries[batch->count]);
    const uint32_t number = b->traced_accesses + batch->count++;
    return batch->step.kind == STEP_READ ? trace_one_read(&b->pool, number) : 0;
}

/* The step counts as one access of each of its threads. */
void trace_end_batch(trace_batch *batch) {
    trace_block *b = batch->block;
    SIM_EACH_LANE(lane, batch->lanes) {
        b->accesses[trace_thread_of(batch->warp, lane)]++;
        b->batched_accesses--;
    }
    trace_send_step(b, batch->warp, batch->instruction, batch->step, batch->entries, batch->count);
}
