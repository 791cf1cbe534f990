/* Records an asynchronous copy as two steps: a read of its source, and a write of its destination
 * in which each element comes from the one that was read. Both are drawn where the copy is issued.
 */
#include "analysis/shared/request.h"
#include "analysis/trace/state.h"
#include "base/integer.h"

#include <limits.h>
#include <stdlib.h>

typedef struct copy {
    trace_block *block;
    const sim_async *operation;
    report_step step;

    /* The read of each byte of the ranges, end to end. */
    trace_reads *reads;
} copy;

static void read_range(trace_batch *batch, const sim_async_range *r, trace_reads *reads) {
    trace_element e = {
        .lane = r->lane, .region = r->source, .array = trace_array_of(batch, r->source, r->from)};
    trace_reads read = 0;
    for (uint32_t offset = 0; e.array && offset < r->size; offset++) {
        e.address = r->from + offset;
        if (offset % e.array->element_size == 0)
            read = trace_add_element(batch, &e);
        reads[offset] = read;
    }
}

/* Sets what an element of the destination will hold, and where that comes from. What a reduction
 * leaves is not known until it completes. */
static void find_value(const copy *c, const sim_async_range *r, uint32_t offset,
                       const trace_reads *reads, trace_element *e) {
    const sim_async *operation = c->operation;
    const sim_instruction *i = operation->instruction;
    const unsigned size = (unsigned)gs_smaller(e->array->element_size, r->size - offset);
    e->is_unknown = operation->reduction.operation != MOD_NONE;
    e->sources = 0;
    e->bits = 0;
    if (i->op == OP_ST_ASYNC) {
        const unsigned width = ptx_types[i->type].size;
        const sim_operand data = i->sources[1 + offset / width];
        e->bits = sim_get_lane(operation->warp, data, r->lane) >> CHAR_BIT * (offset % width);
        e->sources = trace_reads_in(c->block, operation->warp, data, r->lane);
    } else if (r->source) {
        e->is_unknown |=
            trace_is_undefined(c->block, operation->warp, r->source, r->from + offset, size);
        e->bits = trace_bits_at(r->source, r->from + offset, size);
        for (unsigned k = 0; k < size; k++)
            e->sources = trace_union(&c->block->pool, e->sources, reads[offset + k]);
    } else {
        for (unsigned k = 0; k < size; k++)
            e->bits |= (uint64_t)operation->fill[(e->address + k) % SIM_FILL_BYTES] << CHAR_BIT * k;
    }
}

static void write_range(const copy *c, trace_batch *batch, const sim_async_range *r,
                        const trace_reads *reads) {
    trace_element e = {.lane = r->lane,
                       .region = r->destination,
                       .marks = trace_raced_lanes(c->block) >> r->lane & 1 ? MARK_RACED : 0,
                       .array = trace_array_of(batch, r->destination, r->to)};
    for (uint32_t offset = 0; e.array && offset < r->size; offset += e.array->element_size) {
        e.address = r->to + offset;
        find_value(c, r, offset, reads, &e);
        trace_add_element(batch, &e);
    }
}

static void trace_side(const copy *c, report_step_kind kind, uint64_t cost) {
    const sim_async *operation = c->operation;
    report_step step = c->step;
    step.kind = kind;
    step.cost = cost;
    trace_batch batch = trace_begin_batch(c->block, operation->warp, operation->instruction, step);
    trace_reads *reads = c->reads;
    for (uint32_t k = 0; k < operation->range_count; k++) {
        const sim_async_range *r = &operation->ranges[k];
        if (kind == STEP_READ && r->source)
            read_range(&batch, r, reads);
        else if (kind != STEP_READ && r->destination)
            write_range(c, &batch, r, reads);
        reads += r->size;
    }
    trace_end_batch(&batch);
}

/* Only cp.async goes by lanes, and has the cost of a load and a store. */
void trace_copy(trace_block *b, const sim_async *operation) {
    const sim_instruction *i = operation->instruction;
    size_t bytes = 0;
    for (uint32_t k = 0; k < operation->range_count; k++)
        bytes += operation->ranges[k].size;
    if (!bytes)
        return;
    if (bytes > b->copy_capacity) {
        free(b->copy_reads);
        b->copy_reads = NULL;
        b->copy_reads = ana_allocate(&b->tracer->heap, bytes, sizeof *b->copy_reads);
        b->copy_capacity = bytes;
    }
    memset(b->copy_reads, 0, bytes * sizeof *b->copy_reads);
    const bool is_by_lanes = i->op == OP_CP_ASYNC;
    const ana_copy_request request =
        is_by_lanes ? ana_request_of_copy(operation) : (ana_copy_request){0};
    const copy c = {.block = b,
                    .operation = operation,
                    .step = {.maker = is_by_lanes ? BY_LANES_COPY : BY_BULK_COPY,
                             .mask = operation->lanes,
                             .size = request.size},
                    .reads = b->copy_reads};
    trace_line *line = trace_line_of(b, operation->warp, i);
    trace_count_request(line, request.traffic, request.conflicts);
    line->counts[LINE_REQUESTS] += is_by_lanes;
    trace_side(&c, STEP_READ, request.traffic.sectors);
    trace_side(&c, operation->reduction.operation == MOD_NONE ? STEP_WRITE : STEP_ATOMIC,
               request.conflicts);
}
