/* Follows which reads each value was computed from: through registers, local memory, calls and
 * shuffles. These become the arrows of a picture.
 *
 * A result comes from all the reads behind its instruction's sources. An address or a branch passes
 * nothing on, so `out[index[i]] = 1` does not count as computed from `index`. */
#include "analysis/trace/state.h"

#include <stdlib.h>

enum { WORD_BYTES = 4 };

/* ---- Registers ---- */

static bool is_register(sim_operand operand) {
    return operand.width && operand.bank == SIM_FRAME;
}

trace_reads trace_reads_in(const trace_block *b, const sim_warp *w, sim_operand operand,
                           uint32_t lane) {
    if (!is_register(operand))
        return 0;
    const trace_reads *row = trace_frame_of(b, w->frame)->rows[operand.offset / WORD_BYTES];
    return row ? row[lane] : 0;
}

void trace_set_reads(trace_block *b, const sim_warp *w, sim_operand operand, uint32_t lane,
                     trace_reads reads) {
    if (!is_register(operand))
        return;
    trace_frame *frame = trace_frame_of(b, w->frame);
    trace_reads **row = &frame->rows[operand.offset / WORD_BYTES];
    if (!*row && !reads)
        return;
    if (!*row)
        *row = ana_allocate(&b->tracer->heap, SIM_LANES, sizeof **row);
    (*row)[lane] = reads;
    frame->has_reads = true;
}

void trace_follow_instruction(trace_block *b, const sim_warp *w, const sim_instruction *i,
                              uint32_t mask) {
    /* Collectives, atomics and the tensor cores' products are followed elsewhere. */
    const bool is_among_lanes =
        i->flow == SIM_COLLECTIVE || i->op == OP_MOVMATRIX || sim_category_of(i) == SIM_AS_TENSOR;
    if (!i->result_count || is_among_lanes || (i->access & SIM_WRITES) ||
        !trace_frame_of(b, w->frame)->has_reads)
        return;
    const unsigned value_count = i->access ? 0 : i->source_count; /* a load has only an address */
    SIM_EACH_LANE(lane, mask) {
        trace_reads reads = 0;
        for (unsigned k = 0; k < value_count; k++)
            reads = trace_union(&b->pool, reads, trace_reads_in(b, w, i->sources[k], lane));
        for (unsigned k = 0; k < i->result_count; k++)
            trace_set_reads(b, w, i->results[k], lane, reads);
    }
}

/* A shuffle's result comes from one lane's value, and that of a vote or the like from every
 * lane's. A further result, such as a shuffle's predicate, comes from none. */
void trace_follow_collective(trace_block *b, const sim_warp *w, const sim_group *group) {
    const sim_instruction *i = group->next;
    if (!i->result_count)
        return;
    trace_reads given[SIM_LANES] = {0};
    SIM_EACH_LANE(lane, group->mask)
        given[lane] = trace_reads_in(b, w, i->sources[0], lane);

    if (sim_propagation_of(i) == SIM_SHUFFLES) {
        uint32_t source_lanes[SIM_LANES];
        sim_shuffle_sources(w, i, source_lanes);
        SIM_EACH_LANE(lane, group->mask)
            trace_set_reads(b, w, i->results[0], lane, given[source_lanes[lane]]);
    } else {
        trace_reads all = 0;
        SIM_EACH_LANE(lane, group->mask)
            all = trace_union(&b->pool, all, given[lane]);
        SIM_EACH_LANE(lane, group->mask)
            trace_set_reads(b, w, i->results[0], lane, all);
    }
    for (unsigned k = 1; k < i->result_count; k++)
        SIM_EACH_LANE(lane, group->mask)
            trace_set_reads(b, w, i->results[k], lane, 0);
}

/* ---- Local memory, which has one set of reads for each word ---- */

/* The reads behind each lane's word at a local or generic address. The next call may move them. */
static trace_reads *local_word(trace_block *b, const sim_warp *w, uint64_t address) {
    trace_local_memory *local = &b->local[w->index];
    const uint32_t index = ((uint32_t)address & SIM_UNTAGGED) / WORD_BYTES;
    if (index >= local->word_count) {
        const uint32_t count = 2 * (index + 1);
        void *larger = realloc(local->words, count * sizeof *local->words);
        if (!larger)
            ana_fail(&b->tracer->heap);
        local->words = larger;
        memset(&local->words[local->word_count], 0,
               (count - local->word_count) * sizeof *local->words);
        local->word_count = count;
    }
    return local->words[index];
}

void trace_follow_local(trace_block *b, const sim_warp *w, const sim_access *a, uint32_t mask) {
    const sim_instruction *i = a->instruction;
    const unsigned element_size = trace_element_size(i);
    const bool is_narrow = element_size < WORD_BYTES;
    const unsigned step = is_narrow ? element_size : WORD_BYTES;
    SIM_EACH_LANE(lane, mask) {
        for (unsigned offset = 0; offset < i->size; offset += step) {
            const unsigned element = offset / element_size;
            trace_reads *word = &local_word(b, w, a->addresses[lane] + offset)[lane];
            if (i->access == SIM_READS) {
                /* A wide result gathers the reads of each of its words. */
                const sim_operand result = i->results[element];
                const trace_reads so_far = trace_reads_in(b, w, result, lane);
                trace_set_reads(b, w, result, lane, trace_union(&b->pool, *word, so_far));
            } else {
                /* A narrow store leaves the rest of its word as it was. */
                const trace_reads stored = trace_reads_in(b, w, i->sources[1 + element], lane);
                *word = is_narrow ? trace_union(&b->pool, *word, stored) : stored;
            }
        }
    }
}

/* ---- Calls, whose arguments and results are copied between the frames' local variables ---- */

static void copy_variable(trace_block *b, const sim_warp *w, const sim_frame *to_frame,
                          const sim_variable *to, const sim_frame *from_frame,
                          const sim_variable *from, uint32_t mask) {
    const uint32_t to_address = to_frame->local_base + to->address;
    const uint32_t from_address = from_frame->local_base + from->address;
    for (uint32_t offset = 0; offset < to->size && offset < from->size; offset += WORD_BYTES) {
        SIM_EACH_LANE(lane, mask) {
            const trace_reads reads = local_word(b, w, from_address + offset)[lane];
            local_word(b, w, to_address + offset)[lane] = reads;
        }
    }
}

void trace_follow_call(trace_block *b, const sim_warp *w, const sim_frame *frame, uint32_t mask) {
    const sim_code *code = frame->code;
    const sim_call *call = frame->call->call;
    /* An earlier call may have used the same part of the stack. */
    for (uint32_t offset = 0; offset < code->local_bytes; offset += WORD_BYTES)
        SIM_EACH_LANE(lane, mask)
            local_word(b, w, frame->local_base + offset)[lane] = 0;
    const sim_variable *parameters = code->variables + code->result_count;
    for (uint32_t k = 0; k < code->parameter_count && k < call->argument_count; k++)
        copy_variable(b, w, frame, &parameters[k], frame->parent, &call->arguments[k], mask);
}

void trace_follow_return(trace_block *b, const sim_warp *w, const sim_frame *frame, uint32_t mask) {
    const sim_code *code = frame->code;
    const sim_call *call = frame->call->call;
    for (uint32_t k = 0; k < call->result_count && k < code->result_count; k++)
        copy_variable(b, w, frame->parent, &call->results[k], frame, &code->variables[k], mask);
}
