/* Follows values through the tensor cores.
 *
 * The load or the store of a matrix is a step, in which an element belongs to the thread that has
 * it in a register. A result of a product comes from its row of A, its column of B and its
 * accumulator. A register has one set of reads, so the elements that share one are not told apart.
 */
#include "analysis/shared/matrix.h"
#include "analysis/trace/state.h"
#include "sim/hopper/wgmma.h"

#include <limits.h>

enum { MAX_LINES = 256 }; /* rows of A, or columns of B */

/* The reads behind each row and each column of a product. */
typedef struct product {
    trace_block *block;
    sim_warp *warp;
    const sim_instruction *instruction;
    trace_reads rows[MAX_LINES], columns[MAX_LINES];
} product;

static void add_reads(trace_block *b, trace_reads *to, trace_reads added) {
    *to = trace_union(&b->pool, *to, added);
}

/* ---- Loads and stores ---- */

/* An element of the array may be larger than the unit, and is then drawn for its first unit. */
static void trace_unit(trace_batch *batch, const sim_access *a, const ana_matrix_unit *unit,
                       uint32_t raced_rows) {
    trace_block *b = batch->block;
    const sim_warp *w = batch->warp;
    trace_element e = {.lane = unit->lane,
                       .region = trace_region_of_lane(a, unit->row),
                       .marks = raced_rows >> unit->row & 1 ? MARK_RACED : 0};
    e.array = trace_array_of(batch, e.region, unit->address);
    trace_reads reads = trace_reads_in(b, w, unit->operand, unit->lane);
    const bool is_load = batch->step.kind == STEP_READ;
    for (unsigned byte = 0; e.array && byte < unit->size; byte += e.array->element_size) {
        e.address = unit->address + byte;
        if (!is_load) {
            e.bits = sim_get_lane(w, unit->operand, unit->lane) >> CHAR_BIT * (unit->byte + byte);
            e.sources = reads;
            e.is_unknown = e.array->element_size > unit->size;
        }
        add_reads(b, &reads, trace_add_element(batch, &e));
    }
    if (is_load)
        trace_set_reads(b, w, unit->operand, unit->lane, reads);
}

void trace_matrix_access(trace_block *b, sim_warp *w, const sim_access *a) {
    const sim_instruction *i = a->instruction;
    const report_step step = {.kind = i->access == SIM_READS ? STEP_READ : STEP_WRITE,
                              .maker = BY_WHOLE_WARP,
                              .mask = SIM_ALL_LANES,
                              .size = i->size,
                              .cost = trace_count_access(trace_line_of(b, w, i), a)};
    trace_batch batch = trace_begin_batch(b, w, i, step);
    const uint32_t raced_rows = trace_raced_lanes(b);
    ana_matrix_walk walk = ana_walk_matrix(w, a, a->mask);
    for (ana_matrix_unit unit; ana_next_unit(&walk, &unit);)
        trace_unit(&batch, a, &unit, raced_rows);
    trace_end_batch(&batch);
}

/* ---- mma and movmatrix ---- */

/* Adds each register's reads to the rows, or the columns, of its elements. */
static void gather(product *p, const sim_fragment *f, bool is_by_columns) {
    const sim_mma *mma = sim_mma_of(p->instruction);
    for (int reg = 0; reg < f->register_count; reg++) {
        const sim_operand source = p->instruction->sources[f->first_register + reg];
        for (int lane = 0; lane < SIM_LANES; lane++) {
            const trace_reads reads = trace_reads_in(p->block, p->warp, source, (uint32_t)lane);
            for (int byte = 0; reads && byte < sim_register_bytes(f); byte++) {
                const uint16_t element = sim_element_at(f, reg, lane, byte);
                if (element != SIM_NO_ELEMENT)
                    add_reads(p->block,
                              is_by_columns ? &p->columns[ana_column_of(mma, f, element)]
                                            : &p->rows[element / f->columns],
                              reads);
            }
        }
    }
}

static void follow_mma(trace_block *b, sim_warp *w, const sim_instruction *i) {
    const sim_mma *mma = sim_mma_of(i);
    const sim_fragment *d = &mma->d;
    product p = {.block = b, .warp = w, .instruction = i};
    gather(&p, &mma->a, false);
    gather(&p, &mma->b, true);
    trace_reads results[SIM_FRAGMENT_REGISTERS][SIM_LANES];
    for (int reg = 0; reg < d->register_count; reg++) {
        const int own_sum = reg * mma->c.register_count / d->register_count;
        for (int lane = 0; lane < SIM_LANES; lane++) {
            trace_reads *reads = &results[reg][lane];
            *reads =
                trace_reads_in(b, w, i->sources[mma->c.first_register + own_sum], (uint32_t)lane);
            for (int byte = 0; byte < sim_register_bytes(d); byte += d->element_bits / CHAR_BIT) {
                const uint16_t element = sim_element_at(d, reg, lane, byte);
                add_reads(b, reads, p.rows[element / d->columns]);
                add_reads(b, reads, p.columns[ana_column_of(mma, d, element)]);
            }
        }
    }
    for (int reg = 0; reg < d->register_count; reg++)
        for (uint32_t lane = 0; lane < SIM_LANES; lane++)
            trace_set_reads(b, w, i->results[d->first_register + reg], lane, results[reg][lane]);
}

static void follow_transposition(trace_block *b, sim_warp *w, const sim_instruction *i) {
    const sim_matrix_move *move = sim_matrix_move_of(i);
    trace_reads results[SIM_LANES] = {0};
    for (int lane = 0; lane < SIM_LANES; lane++) {
        for (int byte = 0; byte < move->register_bytes; byte += move->unit) {
            const int from = sim_image_offset(move, 0, lane, byte) / move->register_bytes;
            add_reads(b, &results[lane], trace_reads_in(b, w, i->sources[0], (uint32_t)from));
        }
    }
    for (uint32_t lane = 0; lane < SIM_LANES; lane++)
        trace_set_reads(b, w, i->results[0], lane, results[lane]);
}

void trace_follow_whole_warp(trace_block *b, sim_warp *w, const sim_instruction *i, uint32_t mask) {
    if (i->op == OP_MMA && ana_completes_warp(w, i, mask))
        follow_mma(b, w, i);
    else if (i->op == OP_MOVMATRIX && ana_completes_warp(w, i, mask))
        follow_transposition(b, w, i);
}

/* ---- wgmma ---- */

/* No thread gets these elements, so they are drawn as those of the warp's first. */
static void read_factor(product *p, trace_batch *batch, const sim_async *operation,
                        sim_factor factor) {
    const sim_wgmma *detail = sim_wgmma_of(p->instruction);
    const bool is_a = factor == SIM_FACTOR_A;
    const uint32_t line_count = is_a ? SIM_WGMMA_ROWS : detail->product.n;
    const uint32_t line_bytes = sim_wgmma_line_bytes(detail, factor);
    for (uint32_t line = 0; line < line_count; line++) {
        for (uint32_t byte = 0; byte < line_bytes;) {
            sim_region region;
            trace_element e = {.address = sim_wgmma_address(operation, factor, line, byte)};
            e.region = sim_find_region(p->warp, e.address, &region) ? &region : NULL;
            e.array = trace_array_of(batch, e.region, e.address);
            add_reads(p->block, is_a ? &p->rows[line] : &p->columns[line],
                      trace_add_element(batch, &e));
            byte += detail->is_transposed[factor] ? sizeof(uint16_t) : e.array->element_size;
        }
    }
}

void trace_wgmma(trace_block *b, const sim_async *operation) {
    sim_warp *w = operation->warp;
    const sim_instruction *i = operation->instruction;
    const sim_wgmma *detail = sim_wgmma_of(i);
    product p = {.block = b, .warp = w, .instruction = i};
    const report_step step = {.kind = STEP_READ, .maker = BY_PRODUCT, .mask = SIM_ALL_LANES};
    trace_batch batch = trace_begin_batch(b, w, i, step);
    for (int factor = detail->has_a_in_registers; factor < SIM_FACTORS; factor++)
        read_factor(&p, &batch, operation, factor);
    trace_end_batch(&batch);
    for (uint32_t reg = 0; detail->has_a_in_registers && reg < SIM_WGMMA_A_REGISTERS; reg++)
        for (uint32_t lane = 0; lane < SIM_LANES; lane++)
            add_reads(b, &p.rows[sim_wgmma_a_at(reg, lane).row],
                      trace_reads_in(b, w, i->sources[detail->factors[SIM_FACTOR_A] + reg], lane));

    const uint32_t adding = sim_predicate(w, i->sources[detail->adds]);
    for (uint32_t reg = 0; reg < i->result_count; reg++) {
        for (uint32_t lane = 0; lane < SIM_LANES; lane++) {
            const sim_wgmma_place place = sim_wgmma_sum_at(detail, reg, lane);
            trace_reads reads =
                adding >> lane & 1 ? trace_reads_in(b, w, i->sources[reg], lane) : 0;
            add_reads(b, &reads, p.rows[place.row]);
            add_reads(b, &reads, p.columns[place.column]);
            if (detail->product.sum_type == PTX_F16)
                add_reads(b, &reads, p.columns[place.column + 1]);
            trace_set_reads(b, w, i->results[reg], lane, reads);
        }
    }
}
