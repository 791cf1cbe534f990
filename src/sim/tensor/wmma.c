/* The forms of wmma.load, wmma.store and wmma.mma, and their decoding. A fragment's layout is the
 * same whether its matrix lies in memory by rows or by columns. */
#include "sim/tensor/layout.h"

enum { LONGEST_PIECE = 16, TF32_BLOCK = 4 };

/* ---- Loads and stores ---- */

static sim_matrix matrix_named(const sim_decoder *d) {
    if (sim_find_word(d, "a"))
        return SIM_MATRIX_A;
    return sim_find_word(d, "b") ? SIM_MATRIX_B : SIM_MATRIX_C;
}

/* Each line is cut into pieces of up to 16 bytes, one for each lane of an access. The image has the
 * first piece of every line, then the second, and so on, which is how the card reads shared memory.
 */
static const sim_matrix_move *describe_move(sim_decoder *d, const sim_instruction *i) {
    const sim_matrix which = matrix_named(d);
    const sim_fragment f = sim_lay_out_matrix(d, which, sim_decode_shape(d), i->type);
    const bool is_by_rows = sim_find_word(d, "row");
    const int line_count = is_by_rows ? f.rows : f.columns;
    const int line_bytes = (is_by_rows ? f.columns : f.rows) * f.element_bits / 8;
    const int piece = line_bytes < LONGEST_PIECE ? line_bytes : LONGEST_PIECE;
    const int piece_count = line_count * line_bytes / piece;
    const int unit = f.element_bits < 8 ? 1 : f.element_bits / 8;
    const int register_count = sim_wmma_registers(&f, which, i->type);
    const int units = register_count * SIM_LANES * sim_register_bytes(&f) / unit;
    uint16_t *offsets = sim_keep(d, units * sizeof *offsets);
    for (int k = 0; k < units; k++) {
        const int element = f.elements[k * unit * 8 / f.element_bits % (f.rows * f.columns)];
        const int row = element / f.columns;
        const int column = element % f.columns;
        const int line = is_by_rows ? row : column;
        const int byte = (is_by_rows ? column : row) * f.element_bits / 8;
        offsets[k] = (uint16_t)((byte / piece * line_count + line) * piece + byte % piece);
    }
    sim_matrix_move *move = sim_keep(d, sizeof *move);
    *move = (sim_matrix_move){.register_count = (uint8_t)register_count,
                              .register_bytes = (uint8_t)sim_register_bytes(&f),
                              .access_count = (uint8_t)((piece_count + SIM_LANES - 1) / SIM_LANES),
                              .unit = (uint8_t)unit,
                              .lanes = (uint32_t)sim_ones((uint64_t)piece_count),
                              .offsets = offsets,
                              .line_count = (uint8_t)line_count,
                              .line_bytes = (uint8_t)line_bytes,
                              .element_bits = f.element_bits};
    sim_remember_detail(d, 0, move);
    return move;
}

/* With no stride, the lines follow each other without gaps. */
static void decode_move(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    const bool is_load = i->op == OP_WMMA_LOAD;
    sim_require_target(d, i->form->parameter);
    sim_require_operands(d, 2, 3);
    const sim_matrix_move *move = sim_recall_detail(d, 0);
    if (!move)
        move = describe_move(d, i);
    i->detail = move;
    sim_decode_matrix_address(d, i, is_load ? 1 : 0);
    sim_decode_fragment(d, i, &text->operands[is_load ? 0 : 1], i->type, move->register_count,
                        is_load ? SIM_RESULT : SIM_SOURCE);
    const uint64_t line_length = move->line_bytes * 8U / move->element_bits;
    if (text->operand_count == 3)
        sim_decode_operand(d, i, &text->operands[2], PTX_U32, SIM_SOURCE);
    else
        sim_append(d, i, sim_constant(d, line_length, PTX_U32), SIM_SOURCE);
    i->access = is_load ? SIM_READS : SIM_WRITES;
    i->size = move->line_bytes < LONGEST_PIECE ? move->line_bytes : LONGEST_PIECE;
}

/* ---- Products ---- */

/* The opcode's types are those of D, A, B and C. If A and B are f16, it leaves them out. */
static const sim_mma *describe_product(sim_decoder *d, const sim_instruction *i) {
    const bool names_factors = i->types[2] != PTX_NO_TYPE;
    const ptx_type type = names_factors ? i->types[1] : PTX_F16;
    const sim_matrix_shape shape = sim_decode_shape(d);
    sim_mma *mma = sim_keep(d, sizeof *mma);
    mma->d_type = i->type;
    mma->c_type = i->types[names_factors ? 3 : 1];
    mma->a = sim_lay_out_matrix(d, SIM_MATRIX_A, shape, type);
    mma->b = sim_lay_out_matrix(d, SIM_MATRIX_B, shape, type);
    mma->c = sim_lay_out_matrix(d, SIM_MATRIX_C, shape, mma->c_type);
    mma->d = sim_lay_out_matrix(d, SIM_MATRIX_C, shape, mma->d_type);
    mma->b.first_register = (uint8_t)sim_wmma_registers(&mma->a, SIM_MATRIX_A, type);
    mma->c.first_register =
        (uint8_t)(mma->b.first_register + sim_wmma_registers(&mma->b, SIM_MATRIX_B, type));
    mma->product_count = 1;
    sim_plan_mma(d, i, mma, type, type);
    if (type == PTX_TF32) /* ptxas makes it of mma.m16n8k4 */
        mma->product.block = TF32_BLOCK;
    sim_remember_detail(d, 0, mma);
    return mma;
}

static void decode_product(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)text;
    sim_require_target(d, i->form->parameter);
    sim_require_operands(d, 4, 4);
    const sim_mma *mma = sim_recall_detail(d, 0);
    if (!mma)
        mma = describe_product(d, i);
    if (mma->a.element_bits < 8 && sim_find_word(d, "row") > sim_find_word(d, "col"))
        sim_refuse(d, "needs A by rows and B by columns, as .row.col");
    i->detail = mma;
    sim_decode_mma_operands(d, i, mma->b.first_register,
                            mma->c.first_register - mma->b.first_register);
}

/* A form's parameter is the first architecture that has it. Before PTX 6.3, .aligned went unsaid.
 */
#define FORM(op, target, types, modifiers, handler, decoder)                                       \
    SIM_FORM(op, "wmma", types, "(sync) [aligned] " modifiers, NULL, .run = handler,               \
             .decode = decoder, .parameter = target)
#define MOVE(op, target, types, modifiers)                                                         \
    FORM(op, target, types, "[global shared shared::cta] " modifiers, sim_move_by_stride,          \
         decode_move)
#define LOAD(target, types, modifiers) MOVE(OP_WMMA_LOAD, target, types, "(load) " modifiers)
#define SUMS(target, types, shapes)                                                                \
    LOAD(target, types, "(c) (row col) " shapes),                                                  \
        MOVE(OP_WMMA_STORE, target, types, "(store) (d) (row col) " shapes)
#define PRODUCT(target, types, modifiers)                                                          \
    FORM(OP_MMA, target, types, "(mma) " modifiers, sim_run_mma, decode_product)

#define SHAPES "(m16n16k16 m8n32k16 m32n8k16)"
#define LAYOUTS "(row col) (row col) "

const sim_form sim_wmma_forms[] = {
    LOAD(70, "f16", "(a b) (row col) " SHAPES),
    LOAD(72, "s8 u8", "(a b) (row col) " SHAPES),
    LOAD(80, "bf16", "(a b) (row col) " SHAPES),
    LOAD(80, "tf32", "(a b) (row col) (m16n16k8)"),
    LOAD(80, "f64", "(a b) (row col) (m8n8k4)"),
    LOAD(75, "s4 u4", "(a) (row) (m8n8k32)"),
    LOAD(75, "s4 u4", "(b) (col) (m8n8k32)"),
    LOAD(75, "b1", "(a) (row) (m8n8k128)"),
    LOAD(75, "b1", "(b) (col) (m8n8k128)"),
    SUMS(70, "f16 f32", SHAPES),
    SUMS(72, "s32", SHAPES),
    SUMS(80, "f32", "(m16n16k8)"),
    SUMS(80, "f64", "(m8n8k4)"),
    SUMS(75, "s32", "(m8n8k32 m8n8k128)"),
    PRODUCT(70, "f16 f32, f16 f32", LAYOUTS SHAPES),
    PRODUCT(72, "s32, s8, s8, s32", LAYOUTS SHAPES " [satfinite]"),
    PRODUCT(72, "s32, u8, u8, s32", LAYOUTS SHAPES " [satfinite]"),
    PRODUCT(80, "f32, bf16, bf16, f32", LAYOUTS SHAPES),
    PRODUCT(80, "f32, tf32, tf32, f32", LAYOUTS "(m16n16k8)"),
    PRODUCT(80, "f64, f64, f64, f64", LAYOUTS "(m8n8k4) [rn rz rm rp]"),
    PRODUCT(75, "s32, s4, s4, s32", "(row) (col) (m8n8k32) [satfinite]"),
    PRODUCT(75, "s32, u4, u4, s32", "(row) (col) (m8n8k32) [satfinite]"),
    PRODUCT(75, "s32, b1, b1, s32", "(row) (col) (m8n8k128) (xor) (popc)"),
    PRODUCT(80, "s32, b1, b1, s32", "(row) (col) (m8n8k128) (and) (popc)"),
    {0}};
