/* Matrix descriptors, and reading the matrices that they describe.
 *
 * A matrix consists of *atoms*, each of 8 rows that are one swizzle span long and have no gaps.
 * Usually a row of an atom is part of one line. In a transposed matrix, it has the elements of
 * several lines at one k. The descriptor's two offsets lead from atom to atom:
 *
 *                                   to the next lines    along k
 *     not transposed, or no swizzle      stride          leading
 *     transposed and swizzled            leading         stride
 *
 * The swizzle then applies to the address as a whole. */
#include "sim/hopper/shared_matrix.h"

#include "sim/async/issue.h"
#include "sim/hopper/swizzle.h"
#include "sim/tensor/patch.h"

enum {
    ATOM_ROWS = 8,
    TRANSPOSED_BYTES = 2, /* only elements of this size can be transposed */
    LINES_IN_UNIT = SIM_UNIT_BYTES / TRANSPOSED_BYTES,
    OFFSET_MASK = (1 << SIM_SHARED_OFFSET_BITS) - 1
};

/* Where a descriptor's fields start. The first three count units. */
enum { START_BIT = 0, LEADING_BIT = 16, STRIDE_BIT = 32, BASE_OFFSET_BIT = 49, SWIZZLE_BIT = 62 };

static uint32_t offset_field(uint64_t descriptor, int first_bit) {
    return (uint32_t)(descriptor >> first_bit) * SIM_UNIT_BYTES & OFFSET_MASK;
}

sim_shared_matrix sim_read_descriptor(const sim_warp *w, const sim_wgmma *detail, sim_factor factor,
                                      uint64_t descriptor) {
    static const uint32_t spans[] = {SIM_UNIT_BYTES, 128, 64, 32};
    const bool is_a = factor == SIM_FACTOR_A;
    const uint32_t start = offset_field(descriptor, START_BIT);
    const uint32_t slot = sim_shared_at_offset(w->block, start) >> SIM_SLOT_BITS;
    return (sim_shared_matrix){.start = start,
                               .leading = offset_field(descriptor, LEADING_BIT),
                               .stride = offset_field(descriptor, STRIDE_BIT),
                               .span = spans[descriptor >> SWIZZLE_BIT],
                               .base_offset = (descriptor >> BASE_OFFSET_BIT) % ATOM_ROWS,
                               .is_transposed = detail->is_transposed[factor],
                               .first_line =
                                   is_a ? w->index % SIM_WARPGROUP_WARPS * SIM_WGMMA_ROWS : 0,
                               .line_count = is_a ? SIM_WGMMA_ROWS : detail->product.n,
                               .line_bytes = sim_wgmma_line_bytes(detail, factor),
                               .variable = &w->block->slots[slot]};
}

/* A byte's row, and how far along that row it is, before the rows are cut into atoms. */
typedef struct place {
    uint32_t row, along_row;
} place;

static place place_of(const sim_shared_matrix *m, uint32_t line, uint32_t byte) {
    line += m->first_line;
    if (!m->is_transposed)
        return (place){.row = line, .along_row = byte};
    return (place){.row = byte / TRANSPOSED_BYTES,
                   .along_row = line * TRANSPOSED_BYTES + byte % TRANSPOSED_BYTES};
}

/* Where the atom starts that has that place. */
static uint32_t atom_of(const sim_shared_matrix *m, place at) {
    uint32_t row_step = m->stride;
    uint32_t span_step = m->leading;
    if (m->is_transposed && m->span == SIM_UNIT_BYTES) {
        row_step = m->leading;
        span_step = m->stride;
    }
    return m->start + at.row / ATOM_ROWS * row_step +
           (at.along_row >> __builtin_ctz(m->span)) * span_step;
}

SIM_INLINE uint32_t offset_of(const sim_shared_matrix *m, uint32_t line, uint32_t byte) {
    const place at = place_of(m, line, byte);
    const uint32_t in_atom = at.row % ATOM_ROWS * m->span + (at.along_row & (m->span - 1));
    return sim_swizzled(atom_of(m, at) + in_atom, m->span, m->base_offset) & OFFSET_MASK;
}

static uint64_t address_at(const sim_shared_matrix *m, uint32_t offset) {
    return SIM_SHARED_WINDOW + (m->variable->address - m->variable->storage + offset);
}

uint64_t sim_matrix_address(const sim_shared_matrix *m, uint32_t line, uint32_t byte) {
    return address_at(m, offset_of(m, line, byte));
}

/* Units that lie in the same 128 bytes, with a bit for each. */
typedef struct unit_set {
    uint32_t row;
    uint32_t units;
} unit_set;

/* Adds a range for each run of neighbours. */
static void add_units(const sim_shared_matrix *m, sim_async *operation, unit_set set) {
    while (set.units) {
        const uint32_t first = (uint32_t)__builtin_ctz(set.units);
        const uint32_t count = (uint32_t)__builtin_ctz(~(set.units >> first));
        const uint32_t offset = set.row * SIM_BANK_ROW_BYTES + first * SIM_UNIT_BYTES;
        sim_async_read(operation, sim_first_lane(operation->lanes), address_at(m, offset),
                       count * SIM_UNIT_BYTES, SIM_UNIT_BYTES);
        set.units &= UINT32_MAX << (first + count);
    }
}

/* Whether its first and last atoms show that no unit is stray. The swizzle keeps a unit in its
 * span. */
static bool is_surely_inside(const sim_shared_matrix *m) {
    const sim_variable *v = m->variable;
    const uint32_t in_span = m->span - 1;
    const place last = place_of(m, m->line_count - 1, m->line_bytes - 1);
    const uint32_t along_row = last.along_row < in_span ? last.along_row : in_span;
    const uint32_t least = m->start & ~in_span;
    const uint32_t most = (atom_of(m, last) + (ATOM_ROWS - 1) * m->span + along_row) | in_span;
    return least >= v->storage && most < v->storage + v->size &&
           address_at(m, least) % SIM_UNIT_BYTES == 0;
}

/* It goes through the units atom by atom, so that neighbours mostly become one range. */
void sim_add_matrix_reads(const sim_shared_matrix *m, sim_async *operation) {
    if (!operation->warp->observers && is_surely_inside(m))
        return;
    const uint32_t rows = m->is_transposed ? m->line_bytes / TRANSPOSED_BYTES : m->line_count;
    const uint32_t units =
        m->is_transposed ? m->line_count / LINES_IN_UNIT : m->line_bytes / SIM_UNIT_BYTES;
    const uint32_t units_in_span = m->span / SIM_UNIT_BYTES;
    unit_set set = {0};
    for (uint32_t first = 0; first < units; first += units_in_span) {
        for (uint32_t row = 0; row < rows; row++) {
            for (uint32_t unit = first; unit < first + units_in_span && unit < units; unit++) {
                const uint32_t offset =
                    m->is_transposed ? offset_of(m, unit * LINES_IN_UNIT, row * TRANSPOSED_BYTES)
                                     : offset_of(m, row, unit * SIM_UNIT_BYTES);
                if (offset / SIM_BANK_ROW_BYTES != set.row) {
                    add_units(m, operation, set);
                    set = (unit_set){.row = offset / SIM_BANK_ROW_BYTES};
                }
                set.units |= 1U << offset % SIM_BANK_ROW_BYTES / SIM_UNIT_BYTES;
            }
        }
    }
    add_units(m, operation, set);
}

/* Takes words apart. It is inlined for each size of element, so that its loops are unrolled. */
SIM_INLINE void unpack(uint32_t *to, uint32_t step, const void *bytes, uint32_t size,
                       uint32_t element_bits) {
    for (uint32_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        for (uint32_t bit = 0; bit < 32; bit += element_bits) {
            *to = word >> bit;
            to += step;
        }
    }
}

void sim_unpack_line(const sim_element_array *to, uint32_t line, uint32_t first, const void *bytes,
                     uint32_t size) {
    const uint32_t k = first * 8 >> __builtin_ctz(to->element_bits);
    uint32_t *start = &to->elements[line * to->line_step + k * to->k_step];
    switch (to->element_bits) {
    case 1: unpack(start, to->k_step, bytes, size, 1); break;
    case 8: unpack(start, to->k_step, bytes, size, 8); break;
    case 16: unpack(start, to->k_step, bytes, size, 16); break;
    default: unpack(start, to->k_step, bytes, size, 32);
    }
}

static const char *unit_at(const sim_shared_matrix *m, const sim_block *block, uint32_t line,
                           uint32_t byte) {
    static const char zeros[SIM_UNIT_BYTES];
    const uint32_t offset = offset_of(m, line, byte);
    const sim_variable *v = m->variable;
    const bool is_inside = offset >= v->storage && offset + SIM_UNIT_BYTES <= v->storage + v->size;
    return is_inside ? block->shared + offset : zeros;
}

/* For lines that become neighbouring columns. It takes a unit from each of four at once. */
SIM_INLINE void load_columns(const sim_shared_matrix *m, const sim_block *block,
                             const sim_element_array *to, int element_bits) {
    for (uint32_t line = 0; line < m->line_count; line += SIM_QUAD) {
        for (uint32_t byte = 0; byte < m->line_bytes; byte += SIM_UNIT_BYTES) {
            sim_quad units[SIM_QUAD];
            for (uint32_t k = 0; k < SIM_QUAD; k++)
                units[k] = *(const sim_quad *)unit_at(m, block, line + k, byte);
            sim_unpack_columns(&to->elements[line + byte * 8 / element_bits * to->k_step],
                               to->k_step, units, element_bits);
        }
    }
}

void sim_load_matrix(const sim_shared_matrix *m, const sim_block *block,
                     const sim_element_array *to) {
    if (!m->is_transposed && to->line_step == 1) {
        switch (to->element_bits) {
        case 1: load_columns(m, block, to, 1); break;
        case 8: load_columns(m, block, to, 8); break;
        case 16: load_columns(m, block, to, 16); break;
        default: load_columns(m, block, to, 32);
        }
        return;
    }
    if (!m->is_transposed) {
        for (uint32_t line = 0; line < m->line_count; line++)
            for (uint32_t byte = 0; byte < m->line_bytes; byte += SIM_UNIT_BYTES)
                sim_unpack_line(to, line, byte, unit_at(m, block, line, byte), SIM_UNIT_BYTES);
        return;
    }
    for (uint32_t k = 0; k < m->line_bytes / TRANSPOSED_BYTES; k++)
        for (uint32_t line = 0; line < m->line_count; line += LINES_IN_UNIT)
            unpack(&to->elements[line * to->line_step + k * to->k_step], to->line_step,
                   unit_at(m, block, line, k * TRANSPOSED_BYTES), SIM_UNIT_BYTES,
                   8 * TRANSPOSED_BYTES);
}
