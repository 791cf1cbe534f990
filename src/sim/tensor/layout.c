/* The layouts of fragments.
 *
 * Nearly all are made of one pattern, the *patch*. It has eight lines, each of which a *quad* of
 * four lanes shares: each lane has a *run* of neighbouring elements. The lines are rows of A and C,
 * and columns of B. The PTX manual draws the layouts of mma. Those of wmma are an H100's, which
 * carries it out as one or two of mma's shapes. */
#include "sim/tensor/layout.h"

enum { QUAD = 4, PATCH_LINES = 8, REGISTER_BITS = 32, WMMA_F16_REGISTERS = 8 };

/* A fragment with room for each element once. */
static uint16_t *begin_fragment(sim_decoder *d, sim_fragment *f, int rows, int columns,
                                ptx_type type) {
    uint16_t *elements = sim_keep(d, (size_t)rows * columns * sizeof *elements);
    *f = (sim_fragment){.rows = (uint16_t)rows,
                        .columns = (uint16_t)columns,
                        .element_bits = (uint8_t)ptx_element_bits(type),
                        .elements = elements};
    f->register_count = (uint8_t)(rows * columns / (SIM_LANES * sim_slots_in_register(f)));
    return elements;
}

/* The slot of a lane's element number `index`, which counts through all its registers. */
static int slot_of(const sim_fragment *f, int lane, int index) {
    const int count = sim_slots_in_register(f);
    return (index / count * SIM_LANES + lane) * count + index % count;
}

/* A lane's registers go down a *band* of one or two patches, then along the lines, and then to the
 * next band. The card does wmma.m8n32k16 as the transpose of m32n8k16, in which B has A's part. */
sim_fragment sim_lay_out_matrix(sim_decoder *d, sim_matrix which, sim_matrix_shape shape,
                                ptx_type type) {
    sim_fragment f;
    const int rows = which == SIM_MATRIX_B ? shape.k : shape.m;
    const int columns = which == SIM_MATRIX_A ? shape.k : shape.n;
    uint16_t *elements = begin_fragment(d, &f, rows, columns, type);
    const bool is_transposed = shape.n > shape.m;
    const bool is_by_columns = which == SIM_MATRIX_B || (which == SIM_MATRIX_C && is_transposed);
    const int line_count = is_by_columns ? columns : rows;
    const int length = is_by_columns ? rows : columns;
    const int band = line_count == PATCH_LINES || (which == SIM_MATRIX_B && !is_transposed) ? 1 : 2;
    const int run = which == SIM_MATRIX_C ? 2 : sim_slots_in_register(&f);
    const int patches_along = length / (QUAD * run);
    if (run == 2 && !is_by_columns && f.element_bits <= REGISTER_BITS)
        f.patches = SIM_PATCHES_OF_ROWS;
    else if (f.element_bits == 16)
        f.patches = SIM_PATCHES_OF_COLUMNS;
    for (int index = 0; index < rows * columns / SIM_LANES; index++) {
        const int patch = index / run;
        const int down = patch / (band * patches_along) * band + patch % band;
        const int along = patch / band % patches_along;
        for (int lane = 0; lane < SIM_LANES; lane++) {
            const int line = down * PATCH_LINES + lane / QUAD;
            const int place = (along * QUAD + lane % QUAD) * run + index % run;
            elements[slot_of(&f, lane, index)] =
                (uint16_t)(is_by_columns ? place * columns + line : line * columns + place);
        }
    }
    return f;
}

/* Product p belongs to quads p and p + 4. The first has the low four rows of A and C, and the low
 * four columns of B. This is the element within its product. */
static int element_of_quad_pair(sim_matrix which, ptx_type type, bool is_by_rows, int lane,
                                int index) {
    enum { N = 8, K = 4 };
    const int half = lane < SIM_LANES / 2 ? 0 : QUAD;
    const int member = lane % QUAD;
    const int row = is_by_rows ? member : index;
    const int column = is_by_rows ? index : member;
    if (which == SIM_MATRIX_A)
        return (half + row) * K + column;
    if (which == SIM_MATRIX_B)
        return row * N + half + column;
    if (type == PTX_F16)
        return (half + member) * N + index;
    return (half + (member & 1) + (index & 2)) * N + (index & 4) + (member & 2) + (index & 1);
}

sim_fragment sim_lay_out_quad_pairs(sim_decoder *d, sim_matrix which, ptx_type type,
                                    bool is_by_rows) {
    sim_fragment f;
    const int rows = which == SIM_MATRIX_B ? 4 : 8;
    const int columns = which == SIM_MATRIX_A ? 4 : 8;
    uint16_t *elements = begin_fragment(d, &f, SIM_QUAD_PAIRS * rows, columns, type);
    for (int lane = 0; lane < SIM_LANES; lane++) {
        const int first = lane / QUAD % SIM_QUAD_PAIRS * rows * columns;
        for (int index = 0; index < f.rows * columns / SIM_LANES; index++)
            elements[slot_of(&f, lane, index)] =
                (uint16_t)(first + element_of_quad_pair(which, type, is_by_rows, lane, index));
    }
    return f;
}

/* A quad has the metadata of its two rows of A, in as many of its lanes as that takes. The selector
 * says which. The rows take turns: every four groups if the elements have 16 bits or more, and
 * otherwise every eight, which fill a register. */
sim_fragment sim_lay_out_metadata(sim_decoder *d, int k, ptx_type type, uint64_t selector) {
    enum { GROUP_BITS = 4, SLOTS = REGISTER_BITS / GROUP_BITS };
    const int groups = k / sim_elements_in_group(type);
    const int lanes_used = 2 * groups / SLOTS;
    const int turn = ptx_element_bits(type) >= 16 ? SLOTS / 2 : SLOTS;
    if (selector >= (uint64_t)(QUAD / lanes_used))
        sim_refuse(d, "needs a sparsity selector that is less than %d", QUAD / lanes_used);
    uint16_t *elements = sim_keep(d, sizeof *elements * SIM_LANES * SLOTS);
    for (int slot = 0; slot < SIM_LANES * SLOTS; slot++) {
        const int lane = slot / SLOTS;
        const int index = slot % (lanes_used * SLOTS);
        const int row = lane / QUAD + index / turn % 2 * PATCH_LINES;
        const int group = index / (2 * turn) * turn + index % turn;
        const bool is_selected = lane % QUAD / lanes_used == (int)selector;
        elements[slot] = is_selected ? (uint16_t)(row * groups + group) : SIM_NO_ELEMENT;
    }
    return (sim_fragment){.rows = 2 * PATCH_LINES,
                          .columns = (uint16_t)groups,
                          .element_bits = GROUP_BITS,
                          .register_count = 1,
                          .elements = elements};
}

int sim_wmma_registers(const sim_fragment *f, sim_matrix which, ptx_type type) {
    return which != SIM_MATRIX_C && type == PTX_F16 ? WMMA_F16_REGISTERS : f->register_count;
}
