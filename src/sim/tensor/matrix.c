/* The forms of ldmatrix, stmatrix and movmatrix, and their decoding.
 *
 * They move matrices of 8 x 8 elements of 16 bits, each of which is one register. In memory a row
 * is 16 bytes, and lane 8m + r gives the address of row r of matrix m. */
#include "sim/tensor/layout.h"

enum { SIDE = 8, ELEMENT_BYTES = 2, ROW_BYTES = SIDE * ELEMENT_BYTES };

static int count_matrices(const sim_decoder *d) {
    if (sim_find_word(d, "x4"))
        return 4;
    return sim_find_word(d, "x2") ? 2 : 1;
}

/* A register's row has the matrix row by row, just as the image does, unless it is transposed. */
static const sim_matrix_move *describe(sim_decoder *d, const sim_instruction *i) {
    const sim_matrix_move *known = sim_recall_detail(d, 0);
    if (known)
        return known;
    const int count = count_matrices(d);
    const bool is_transposed = sim_find_word(d, "trans");
    const int unit = is_transposed ? ELEMENT_BYTES : sizeof(uint32_t);
    const int units = count * SIDE * ROW_BYTES / unit;
    uint16_t *offsets = sim_keep(d, units * sizeof *offsets);
    for (int k = 0; k < units; k++) {
        const int transposed = k - k % (SIDE * SIDE) + k % SIDE * SIDE + k / SIDE % SIDE;
        offsets[k] = (uint16_t)((is_transposed ? transposed : k) * unit);
    }
    sim_matrix_move *move = sim_keep(d, sizeof *move);
    *move = (sim_matrix_move){.register_count = (uint8_t)count,
                              .register_bytes = sizeof(uint32_t),
                              .access_count = i->op == OP_MOVMATRIX ? 0 : 1,
                              .unit = (uint8_t)unit,
                              .lanes = (uint32_t)sim_ones((uint64_t)count * SIDE),
                              .offsets = offsets};
    sim_remember_detail(d, 0, move);
    return move;
}

static void decode(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    sim_require_target(d, i->form->parameter);
    sim_require_operands(d, 2, 2);
    i->detail = describe(d, i);
    const int count = sim_matrix_move_of(i)->register_count;
    if (i->op == OP_STMATRIX)
        sim_decode_matrix_address(d, i, 0);
    else
        sim_decode_fragment(d, i, &text->operands[0], PTX_B16, count, SIM_RESULT);
    if (i->op == OP_LDMATRIX)
        sim_decode_matrix_address(d, i, 1);
    else
        sim_decode_fragment(d, i, &text->operands[1], PTX_B16, count, SIM_SOURCE);
    if (i->op == OP_MOVMATRIX)
        return;
    i->access = i->op == OP_LDMATRIX ? SIM_READS : SIM_WRITES;
    i->size = ROW_BYTES;
}

#define FORM(op, mnemonic, target, modifiers, handler)                                             \
    SIM_FORM(op, mnemonic, "b16", "(sync) (aligned) (m8n8) " modifiers, NULL, .run = handler,      \
             .decode = decode, .parameter = target)
#define IN_MEMORY "(x1 x2 x4) [trans] [shared shared::cta]"

const sim_form sim_matrix_forms[] = {
    FORM(OP_LDMATRIX, "ldmatrix", 75, IN_MEMORY, sim_move_by_rows),
    FORM(OP_STMATRIX, "stmatrix", 90, IN_MEMORY, sim_move_by_rows),
    FORM(OP_MOVMATRIX, "movmatrix", 75, "(trans)", sim_move_in_registers),
    {0}};
