/* Gives each register a row in the frame.
 *
 * PTX uses a new register for almost every value, and a row for each would not stay in the host's
 * cache. So registers that are never live together share a row. This is linear-scan allocation: a
 * register is live from the first instruction that names it to the last, and through any loop that
 * may carry its value round.
 *
 * Lanes that have parted share the frame, and may be at different instructions. That is why a
 * handler must write only the lanes of its mask. */
#include "sim/decode/decoder.h"

enum { PREDICATES_IN_ROW = SIM_ROW_ALIGNMENT / sizeof(uint32_t), WIDEST = sizeof(uint64_t) };

typedef struct live_range {
    uint32_t first, last; /* instructions */
    uint32_t stretch;     /* where it is first named; a stretch runs up to the next jump's target */
    uint32_t offset;      /* of its row */
    uint8_t width;        /* 0 if the register is never named */
    bool is_written, is_read;
    bool escapes; /* its value may outlive one pass through its stretch */
    struct live_range *next_starting, *next_ending; /* at the same instruction */
    struct live_range *next_free;                   /* whose row can be used again */
} live_range;

typedef struct scan {
    live_range *ranges; /* by register */
    const sim_instruction *instruction;
    uint32_t index, stretch;
} scan;

static void note_use(const scan *s, sim_operand operand, sim_side side) {
    if (!sim_is_register(operand))
        return;
    live_range *range = &s->ranges[operand.offset];
    if (!range->width) {
        /* Unless it starts by being written in every lane, it may hold an earlier pass's value. */
        const bool may_keep_value = side == SIM_SOURCE || s->instruction->guard.width;
        *range = (live_range){.first = s->index,
                              .stretch = s->stretch,
                              .width = operand.width,
                              .escapes = may_keep_value};
    }
    range->last = s->index;
    range->is_written |= side == SIM_RESULT;
    range->is_read |= side == SIM_SOURCE;
    range->escapes |= range->stretch != s->stretch;
}

static void find_ranges(const sim_decoder *d, live_range *ranges) {
    scan s = {.ranges = ranges};
    for (s.index = 0; s.index < d->count; s.index++) {
        const sim_instruction *i = &d->list[s.index];
        s.instruction = i;
        if (sim_is_jump_target(d->code, s.index))
            s.stretch++;
        note_use(&s, i->guard, SIM_SOURCE);
        for (int k = 0; k < i->source_count; k++)
            note_use(&s, i->sources[k], SIM_SOURCE);
        for (int k = 0; k < i->result_count; k++)
            note_use(&s, i->results[k], SIM_RESULT);
    }
}

/* A value that escapes is live through every outermost loop that it touches. Here a loop is the
 * instructions from a backward jump's target to that jump, and loops that overlap count as one. */
static void extend_over_loops(sim_decoder *d, live_range *ranges) {
    uint32_t *last_jump_to = sim_borrow(d, d->count * sizeof *last_jump_to);
    for (uint32_t k = 0; k < d->count; k++) {
        uint32_t jump_count;
        const uint32_t *jumps = sim_jumps_of(&d->list[k], &jump_count);
        for (uint32_t j = 0; j < jump_count; j++)
            if (jumps[j] <= k)
                last_jump_to[jumps[j]] = k;
    }

    /* An instruction that is in no loop is its own first and last. */
    uint32_t *loop_first = sim_borrow(d, d->count * sizeof *loop_first);
    uint32_t *loop_last = sim_borrow(d, d->count * sizeof *loop_last);
    for (uint32_t first = 0; first < d->count; first = loop_last[first] + 1) {
        uint32_t last = first;
        for (uint32_t k = first; k <= last; k++)
            if (last_jump_to[k] > last)
                last = last_jump_to[k];
        for (uint32_t k = first; k <= last; k++) {
            loop_first[k] = first;
            loop_last[k] = last;
        }
    }

    for (live_range *range = ranges; range < ranges + d->register_count; range++) {
        if (range->escapes) {
            range->first = loop_first[range->first];
            range->last = loop_last[range->last];
        }
    }
}

typedef struct row_pool {
    live_range *free[WIDEST + 1]; /* by width */
    uint32_t total_bytes;
    uint32_t predicate_row; /* a predicate is one word, so several lie together */
    uint32_t predicate_count;
} row_pool;

static uint32_t take_row(row_pool *pool, uint8_t width) {
    const live_range *ended = pool->free[width];
    if (ended) {
        pool->free[width] = ended->next_free;
        return ended->offset;
    }
    const uint32_t end = pool->total_bytes;
    if (width != SIM_PREDICATE_WIDTH) {
        pool->total_bytes += width * SIM_LANES;
        return end;
    }
    const uint32_t position = pool->predicate_count++ % PREDICATES_IN_ROW;
    if (position == 0) {
        pool->predicate_row = end;
        pool->total_bytes += SIM_ROW_ALIGNMENT;
    }
    return pool->predicate_row + position * sizeof(uint32_t);
}

/* An instruction takes rows before it frees any, so a result never shares a row with another
 * register that the same instruction reads. */
static void assign_rows(sim_decoder *d, live_range *ranges) {
    live_range **starting = sim_borrow(d, d->count * sizeof *starting);
    live_range **ending = sim_borrow(d, d->count * sizeof *ending);
    for (live_range *range = ranges; range < ranges + d->register_count; range++) {
        if (range->is_written) {
            range->next_starting = starting[range->first];
            starting[range->first] = range;
            range->next_ending = ending[range->last];
            ending[range->last] = range;
        }
    }
    row_pool pool = {0};
    for (uint32_t k = 0; k < d->count; k++) {
        for (live_range *range = starting[k]; range; range = range->next_starting)
            range->offset = take_row(&pool, range->width);
        for (live_range *range = ending[k]; range; range = range->next_ending) {
            range->next_free = pool.free[range->width];
            pool.free[range->width] = range;
        }
    }
    d->code->register_bytes = pool.total_bytes;
}

/* Replaces a register's number by its row. One that is never written reads as zero: the compiler
 * passes such registers for values that do not matter. */
static void point_at_row(sim_decoder *d, const live_range *ranges, sim_operand *operand) {
    if (!sim_is_register(*operand))
        return;
    const live_range *range = &ranges[operand->offset];
    if (range->is_written) {
        operand->offset = range->offset;
    } else {
        operand->offset = sim_constant(d, 0, PTX_U64).offset;
        operand->bank = SIM_CONSTANTS;
    }
}

void sim_compact_registers(sim_decoder *d) {
    live_range *ranges = sim_borrow(d, d->register_count * sizeof *ranges);
    find_ranges(d, ranges);
    extend_over_loops(d, ranges);
    for (uint32_t k = 0; d->is_pinned && k < d->register_count; k++) {
        if (d->is_pinned[k]) {
            ranges[k].first = 0;
            ranges[k].last = d->count - 1;
        }
    }
    assign_rows(d, ranges);
    bool *has_unread_result = sim_keep(d, d->count);
    for (uint32_t index = 0; index < d->count; index++) {
        sim_instruction *i = &d->list[index];
        has_unread_result[index] = i->result_count && !ranges[i->results[0].offset].is_read;
        point_at_row(d, ranges, &i->guard);
        for (int k = 0; k < i->source_count; k++)
            point_at_row(d, ranges, &i->sources[k]);
        for (int k = 0; k < i->result_count; k++)
            point_at_row(d, ranges, &i->results[k]);
    }
    d->code->has_unread_result = has_unread_result;
}
