/* Gives the registers places in the frame, sharing them between those that never live together. */
#include "sim/decode/decoder.h"

enum { ROW_ALIGNMENT = 64, PREDICATES_IN_ROW = ROW_ALIGNMENT / sizeof(uint32_t) };

typedef struct life {
    uint32_t first, last; /* instructions */
    uint32_t block;       /* of its first use */
    uint32_t offset;
    uint8_t width;
    bool is_written, is_read;
    bool escapes; /* its value may outlive a pass through one basic block */
    struct life *next_start, *next_end;
} life;

static void find_lives(sim_decoder *d, life *lives) {
    bool *is_target = sim_borrow(d, d->count);
    uint32_t count;
    uint32_t block = 0;
    for (uint32_t k = 0; k < d->count; k++)
        for (const uint32_t *targets = sim_targets(&d->list[k], &count); count--;)
            is_target[targets[count]] = true;
    for (uint32_t k = 0; k < d->count; k++) {
        sim_instruction *i = &d->list[k];
        const sim_operand *operand;
        block += is_target[k];
        for (int j = 0; (operand = sim_operand_at(i, j)); j++) {
            if (!sim_is_register(*operand))
                continue;
            life *r = &lives[operand->offset];
            bool is_result = j > i->source_count;
            if (!r->width)
                *r = (life){k, k, block, .width = operand->width,
                            .escapes = !is_result || i->guard.width};
            r->last = k;
            r->is_written |= is_result;
            r->is_read |= !is_result;
            r->escapes |= r->block != block;
        }
    }
}

/* A value that escapes lives through every outermost loop that it touches. */
static void extend_over_loops(sim_decoder *d, life *lives) {
    uint32_t *begins = sim_borrow(d, d->count * sizeof *begins);
    uint32_t count;
    uint32_t *ends = sim_borrow(d, d->count * sizeof *ends);
    for (uint32_t k = 0; k < d->count; k++)
        for (const uint32_t *targets = sim_targets(&d->list[k], &count); count--;)
            if (targets[count] <= k)
                ends[targets[count]] = k;
    for (uint32_t begin = 0, end = 0; begin < d->count; begin = ++end) {
        for (uint32_t k = begin; k <= end; k++)
            end = ends[k] > end ? ends[k] : end;
        for (uint32_t k = begin; k <= end; k++) {
            begins[k] = begin;
            ends[k] = end;
        }
    }
    for (life *r = lives; r < lives + d->register_count; r++)
        if (r->escapes) {
            r->first = begins[r->first];
            r->last = ends[r->last];
        }
}

/* No result shares a place with another register's source in the same instruction. */
static void place(sim_decoder *d, life *lives) {
    life **starts = sim_borrow(d, d->count * sizeof *starts);
    life *unused[9] = {0};
    life **ends = sim_borrow(d, d->count * sizeof *ends);
    uint32_t *total = &d->code->register_bytes;
    uint32_t predicate_row = 0;
    uint32_t predicates = 0;
    for (life *r = lives; r < lives + d->register_count; r++) {
        if (r->is_written) {
            r->next_start = starts[r->first];
            starts[r->first] = r;
            r->next_end = ends[r->last];
            ends[r->last] = r;
        }
    }
    for (uint32_t k = 0; k < d->count; k++) {
        for (life *r = starts[k]; r; r = r->next_start) {
            if (unused[r->width]) {
                r->offset = unused[r->width]->offset;
                unused[r->width] = unused[r->width]->next_start;
            } else if (r->width != SIM_PREDICATE_WIDTH) {
                r->offset = *total;
                *total += r->width * SIM_LANES;
            } else {
                if (predicates % PREDICATES_IN_ROW == 0) {
                    predicate_row = *total;
                    *total += ROW_ALIGNMENT;
                }
                r->offset = predicate_row + predicates++ % PREDICATES_IN_ROW * sizeof(uint32_t);
            }
        }
        for (life *r = ends[k]; r; r = r->next_end) {
            r->next_start = unused[r->width];
            unused[r->width] = r;
        }
    }
}

void sim_compact_registers(sim_decoder *d) {
    life *lives = sim_borrow(d, d->register_count * sizeof *lives);
    find_lives(d, lives);
    extend_over_loops(d, lives);
    place(d, lives);
    bool *has_unread_result = sim_keep(d, d->count);
    d->code->has_unread_result = has_unread_result;
    for (uint32_t k = 0; k < d->count; k++) {
        sim_operand *operand;
        for (int j = 0; (operand = sim_operand_at(&d->list[k], j)); j++) {
            if (!sim_is_register(*operand))
                continue;
            const life *r = &lives[operand->offset];
            operand->offset = r->offset;
            d->list[k].is_unread |= operand == d->list[k].results && !r->is_read;
            has_unread_result[k] = d->list[k].is_unread;
            /* The compiler passes such registers for values that do not matter. */
            if (!r->is_written) {
                operand->offset = sim_constant(d, 0, PTX_U64).offset;
                operand->bank = SIM_CONSTANTS;
            }
        }
    }
}
