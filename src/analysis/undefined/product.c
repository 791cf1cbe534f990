/* Taints through a product on the tensor cores.
 *
 * An element of D is undefined if its row of A, its column of B or its own accumulator has an
 * undefined element. The other elements stay defined, since a kernel may leave the padding of its
 * tiles unwritten, and never store the results that come from it. So a product reports nothing. */
#include "analysis/shared/matrix.h"
#include "analysis/undefined/taint.h"
#include "analysis/undefined/written.h"
#include "sim/hopper/wgmma.h"

#include <limits.h>

enum {
    MAX_LINES = 256, /* rows of A, or columns of B in all the products of an instruction */
    REGISTER_BYTES = 4
};

/* A product that is being followed. A line's taint counts only for its origin. */
typedef struct product {
    chk_checker *checker;
    sim_warp *warp;
    const sim_instruction *instruction;
    chk_site *site;
    chk_taint rows[MAX_LINES], columns[MAX_LINES];
} product;

static product begin(chk_checker *c, sim_warp *w, const sim_instruction *i) {
    return (product){
        .checker = c, .warp = w, .instruction = i, .site = chk_site_at(c, w, w->frame, i)};
}

/* The taint of one lane's source, unless it is only a guess. */
static chk_taint undefined_in(const product *p, unsigned source, uint32_t lane) {
    const chk_taint taint =
        chk_taint_of(p->checker, p->warp, p->instruction->sources[source], lane);
    return chk_is_guess(p->checker, taint) ? (chk_taint){0} : taint;
}

static uint32_t tainted_lanes(const product *p, unsigned source) {
    return chk_tainted_lanes(p->checker, p->warp, p->instruction->sources[source]);
}

/* Keeps the first taint that is given. */
static void spoil(chk_taint *line, chk_taint taint) {
    if (!line->bytes)
        *line = taint;
}

/* Adds an element of D to its register's taint. `cause` is what the element depends on. All the
 * products that a load's value goes through share one origin, since origins are scarce. */
static void add_element(const product *p, chk_taint *result, chk_taint cause, unsigned byte,
                        unsigned size) {
    chk_checker *c = p->checker;
    if (!cause.bytes)
        return;
    chk_origin *first = chk_origin_of(c, cause)->first;
    if (!first->product)
        first->product = chk_origin_at(c, p->site, CHK_PRODUCT, first);
    const chk_taint whole = {
        .bytes = CHK_EVERY_BYTE, .is_computed = true, .origin = first->product->number};
    *result = chk_mixed(c, *result, chk_part(whole, 0, size, byte));
}

/* ---- mma and wmma.mma ---- */

/* How the elements of a fragment are filed. */
typedef enum filing { BY_ROW, BY_COLUMN, BY_ELEMENT } filing;

static unsigned place_of(const sim_mma *mma, const sim_fragment *f, filing how, unsigned element) {
    if (how == BY_COLUMN)
        return ana_column_of(mma, f, element);
    return how == BY_ROW ? element / f->columns : element;
}

static void gather(const product *p, const sim_fragment *f, filing how, chk_taint *places) {
    for (int reg = 0; reg < f->register_count; reg++) {
        SIM_EACH_LANE(lane, tainted_lanes(p, f->first_register + reg)) {
            const chk_taint taint = undefined_in(p, f->first_register + reg, lane);
            SIM_EACH_LANE(byte, taint.bytes) {
                const uint16_t element = sim_element_at(f, reg, (int)lane, (int)byte);
                if (element != SIM_NO_ELEMENT)
                    spoil(&places[place_of(sim_mma_of(p->instruction), f, how, element)], taint);
            }
        }
    }
}

static chk_taint result_of_mma(const product *p, const chk_taint *sums, int reg, int lane) {
    const sim_mma *mma = sim_mma_of(p->instruction);
    const sim_fragment *d = &mma->d;
    const int size = d->element_bits / CHAR_BIT;
    chk_taint result = {0};
    for (int byte = 0; byte < sim_register_bytes(d); byte += size) {
        const uint16_t element = sim_element_at(d, reg, lane, byte);
        chk_taint cause = sums[element];
        spoil(&cause, p->rows[place_of(mma, d, BY_ROW, element)]);
        spoil(&cause, p->columns[place_of(mma, d, BY_COLUMN, element)]);
        add_element(p, &result, cause, (unsigned)byte, (unsigned)size);
    }
    return result;
}

void chk_taint_mma(chk_checker *c, sim_warp *w, const sim_instruction *i) {
    uint32_t tainted = 0;
    for (int k = 0; k < i->source_count; k++)
        tainted |= chk_tainted_lanes(c, w, i->sources[k]);
    if (!tainted) {
        for (int k = 0; k < i->result_count; k++)
            chk_clean(c, w, i->results[k], SIM_ALL_LANES);
        return;
    }
    const sim_mma *mma = sim_mma_of(i);
    product p = begin(c, w, i);
    chk_taint sums[SIM_FRAGMENT_REGISTERS * SIM_LANES] = {{0}};
    gather(&p, &mma->a, BY_ROW, p.rows);
    gather(&p, &mma->metadata, BY_ROW, p.rows);
    gather(&p, &mma->b, BY_COLUMN, p.columns);
    gather(&p, &mma->c, BY_ELEMENT, sums);
    for (int reg = 0; reg < mma->d.register_count; reg++)
        for (int lane = 0; lane < SIM_LANES; lane++)
            chk_set_taint(c, w, i->results[mma->d.first_register + reg], (uint32_t)lane,
                          result_of_mma(&p, sums, reg, lane));
}

/* ---- wgmma ---- */

/* The first of the operation's ranges that has an undefined byte and starts at `from` or later in
 * its list, or NULL. */
static const sim_async_range *next_undefined(const product *p, const sim_async *operation,
                                             const sim_async_range *from) {
    for (; from < operation->ranges + operation->range_count; from++) {
        const chk_memory *m =
            from->source ? chk_memory_of(p->checker, p->warp, from->source) : NULL;
        uint64_t first;
        if (m && chk_find_undefined(m, from->from, from->size, &first))
            return from;
    }
    return NULL;
}

/* Looks at the lines of a factor, as far as they lie in one variable. */
static void gather_lines(product *p, const sim_async *operation, sim_factor factor,
                         const sim_region *region) {
    const sim_wgmma *detail = sim_wgmma_of(p->instruction);
    const bool is_a = factor == SIM_FACTOR_A;
    chk_taint *lines = is_a ? p->rows : p->columns;
    const uint32_t line_count = is_a ? SIM_WGMMA_ROWS : detail->product.n;
    /* Only elements of 2 bytes can be transposed. */
    chk_lane_read read = {.warp = p->warp,
                          .memory = chk_memory_of(p->checker, p->warp, region),
                          .region = region,
                          .size = detail->is_transposed[factor] ? 2 : CHK_TAINT_BYTES};
    for (uint32_t line = 0; line < line_count; line++) {
        for (uint32_t byte = 0; byte < sim_wgmma_line_bytes(detail, factor); byte += read.size) {
            read.address = sim_wgmma_address(operation, factor, line, byte);
            if (read.address >= region->start &&
                read.address + read.size <= region->start + region->size)
                spoil(&lines[line], chk_fetch_taint(p->checker, p->site, &read));
        }
    }
}

/* Returns whether a factor in shared memory has an undefined byte. */
static bool gather_shared(product *p, const sim_async *operation) {
    const sim_wgmma *detail = sim_wgmma_of(p->instruction);
    uint64_t gathered = 0; /* the start of the latest variable */
    for (const sim_async_range *r = next_undefined(p, operation, operation->ranges); r;
         r = next_undefined(p, operation, r + 1)) {
        if (r->source->start == gathered)
            continue;
        gathered = r->source->start;
        for (int factor = detail->has_a_in_registers; factor < SIM_FACTORS; factor++)
            gather_lines(p, operation, factor, r->source);
    }
    return gathered != 0;
}

/* Returns the lanes in which a register of A is undefined. */
static uint32_t gather_registers(product *p) {
    const sim_wgmma *detail = sim_wgmma_of(p->instruction);
    uint32_t tainted = 0;
    for (uint32_t reg = 0; detail->has_a_in_registers && reg < SIM_WGMMA_A_REGISTERS; reg++) {
        const unsigned source = detail->factors[SIM_FACTOR_A] + reg;
        tainted |= tainted_lanes(p, source);
        SIM_EACH_LANE(lane, tainted_lanes(p, source))
            spoil(&p->rows[sim_wgmma_a_at(reg, lane).row], undefined_in(p, source, lane));
    }
    return tainted;
}

/* A quad of lanes has the metadata of its two rows, in the lanes that the selector picks. With
 * 8-bit elements that is all four, and otherwise a pair. */
static uint32_t gather_metadata(product *p) {
    enum { EVEN_PAIRS = 0x33333333 };
    const sim_wgmma *detail = sim_wgmma_of(p->instruction);
    if (!detail->is_sparse)
        return 0;
    const bool uses_all = ptx_element_bits(detail->product.a_type) == CHAR_BIT;
    const uint32_t chosen = uses_all ? SIM_ALL_LANES : (uint32_t)EVEN_PAIRS << 2 * detail->selector;
    const uint32_t tainted = tainted_lanes(p, detail->metadata) & chosen;
    SIM_EACH_LANE(lane, tainted) {
        for (uint32_t reg = 0; reg < 2; reg++)
            spoil(&p->rows[sim_wgmma_a_at(reg, lane).row], undefined_in(p, detail->metadata, lane));
    }
    return tainted;
}

static chk_taint result_of_wgmma(const product *p, chk_taint sum, uint32_t reg, uint32_t lane) {
    const sim_wgmma *detail = sim_wgmma_of(p->instruction);
    const unsigned size = ptx_types[detail->product.sum_type].size;
    const sim_wgmma_place place = sim_wgmma_sum_at(detail, reg, lane);
    chk_taint result = {0};
    for (unsigned byte = 0; byte < REGISTER_BYTES; byte += size) {
        chk_taint cause = chk_part(sum, byte, size, 0);
        spoil(&cause, p->rows[place.row]);
        spoil(&cause, p->columns[place.column + byte / size]);
        add_element(p, &result, cause, byte, size);
    }
    return result;
}

/* Result k comes from source k. All sources are read first, since they may share rows. */
void chk_taint_wgmma(chk_checker *c, const sim_async *operation) {
    enum { MAX_SUMS = MAX_LINES * SIM_WGMMA_ROWS / SIM_LANES };
    sim_warp *w = operation->warp;
    const sim_instruction *i = operation->instruction;
    product p = begin(c, w, i);
    uint32_t spoiled = gather_shared(&p, operation) ? SIM_ALL_LANES : 0;
    spoiled |= gather_registers(&p) | gather_metadata(&p) ? SIM_ALL_LANES : 0;
    const uint32_t adding = sim_predicate(w, i->sources[sim_wgmma_of(i)->adds]);
    for (uint32_t reg = 0; reg < i->result_count; reg++)
        spoiled |= tainted_lanes(&p, reg) & adding;

    chk_taint results[MAX_SUMS][SIM_LANES];
    for (uint32_t reg = 0; reg < i->result_count; reg++) {
        SIM_EACH_LANE(lane, spoiled) {
            const chk_taint sum = adding >> lane & 1 ? undefined_in(&p, reg, lane) : (chk_taint){0};
            results[reg][lane] = result_of_wgmma(&p, sum, reg, lane);
        }
    }
    for (uint32_t reg = 0; reg < i->result_count; reg++) {
        chk_clean(c, w, i->results[reg], ~spoiled);
        SIM_EACH_LANE(lane, spoiled)
            chk_set_taint(c, w, i->results[reg], lane, results[reg][lane]);
    }
}
