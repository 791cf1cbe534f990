/* The forms of mma and mma.sp, and their decoding. The opcode's types are those of D, A, B and C.
 */
#include "sim/tensor/layout.h"

enum { D_TYPE, A_TYPE, B_TYPE, C_TYPE };
enum { DENSE_OPERANDS = 4, METADATA_OPERAND = 4, SELECTOR_OPERAND = 5, SPARSE_OPERANDS = 6 };

/* A form's parameter is the first architecture that has it, and bits that say this: */
enum { TARGET_BITS = 0xFF, SPARSE = 0x100, QUAD_PAIRS = 0x200 };

/* The layouts of A and B are the opcode's two words among .row and .col. */
static void lay_out_quad_pairs(sim_decoder *d, sim_mma *mma) {
    const int row = sim_find_word(d, "row");
    const int column = sim_find_word(d, "col");
    const bool is_a_by_rows = !column || (row && row < column);
    const bool is_b_by_rows = !column || row > column;
    mma->a = sim_lay_out_quad_pairs(d, SIM_MATRIX_A, PTX_F16, is_a_by_rows);
    mma->b = sim_lay_out_quad_pairs(d, SIM_MATRIX_B, PTX_F16, is_b_by_rows);
    mma->c = sim_lay_out_quad_pairs(d, SIM_MATRIX_C, mma->c_type, true);
    mma->d = sim_lay_out_quad_pairs(d, SIM_MATRIX_C, mma->d_type, true);
    mma->product_count = SIM_QUAD_PAIRS;
}

/* What a sparse A stores is laid out as a dense A of half the depth. */
static void lay_out(sim_decoder *d, const sim_instruction *i, sim_mma *mma, uint64_t selector) {
    const sim_matrix_shape shape = sim_decode_shape(d);
    sim_matrix_shape stored = shape;
    if (sim_find_word(d, "row") > sim_find_word(d, "col"))
        sim_refuse(d, "needs A by rows and B by columns, as .row.col");
    if (i->form->parameter & SPARSE) {
        stored.k /= 2;
        mma->metadata = sim_lay_out_metadata(d, stored.k, i->types[A_TYPE], selector);
    }
    mma->a = sim_lay_out_matrix(d, SIM_MATRIX_A, stored, i->types[A_TYPE]);
    mma->b = sim_lay_out_matrix(d, SIM_MATRIX_B, shape, i->types[B_TYPE]);
    mma->c = sim_lay_out_matrix(d, SIM_MATRIX_C, shape, mma->c_type);
    mma->d = mma->c;
    mma->product_count = 1;
}

static const sim_mma *describe(sim_decoder *d, const sim_instruction *i, uint64_t selector) {
    sim_mma *mma = sim_keep(d, sizeof *mma);
    mma->c_type = i->types[C_TYPE];
    mma->d_type = i->types[D_TYPE];
    if (i->form->parameter & QUAD_PAIRS)
        lay_out_quad_pairs(d, mma);
    else
        lay_out(d, i, mma, selector);
    mma->b.first_register = mma->a.register_count;
    mma->c.first_register = mma->b.first_register + mma->b.register_count;
    mma->metadata.first_register = mma->c.first_register + mma->c.register_count;
    sim_plan_mma(d, i, mma, i->types[A_TYPE], i->types[B_TYPE]);
    sim_remember_detail(d, selector, mma);
    return mma;
}

static uint64_t read_selector(sim_decoder *d, const ptx_operand *text) {
    enum { MOST_SELECTORS = 4 };
    if (text->kind != PTX_INTEGER || text->value >= MOST_SELECTORS)
        sim_refuse(d, "needs a sparsity selector that is a constant from 0 to 3");
    return text->value;
}

static void decode(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    const bool is_sparse = i->form->parameter & SPARSE;
    const uint32_t count = is_sparse ? SPARSE_OPERANDS : DENSE_OPERANDS;
    sim_require_target(d, i->form->parameter & TARGET_BITS);
    sim_require_operands(d, count, count);
    const uint64_t selector = is_sparse ? read_selector(d, &text->operands[SELECTOR_OPERAND]) : 0;
    const sim_mma *mma = sim_recall_detail(d, selector);
    if (!mma)
        mma = describe(d, i, selector);
    i->detail = mma;
    sim_decode_mma_operands(d, i, mma->a.register_count, mma->b.register_count);
    if (is_sparse)
        sim_decode_fragment(d, i, &text->operands[METADATA_OPERAND], PTX_B32, 1, SIM_SOURCE);
}

#define FORM(types, modifiers, its_parameter)                                                      \
    SIM_FORM(OP_MMA, "mma", types, "(sync) (aligned) " modifiers, NULL, .run = sim_run_mma,        \
             .decode = decode, .parameter = its_parameter)
#define DENSE_FORM(target, types, modifiers) FORM(types, "(row) (col) " modifiers, target)
#define SPARSE_FORM(target, types, modifiers)                                                      \
    FORM(types, "(sp sp::ordered_metadata) (row) (col) " modifiers, (target) | SPARSE)
#define QUAD_PAIR_FORM(types) FORM(types, "(m8n8k4) (row col) (row col)", 70 | QUAD_PAIRS)

#define F16 "f16, f16, f16, f16"
#define F16_TO_F32 "f32, f16, f16, f32"
#define BF16 "f32, bf16, bf16, f32"
#define TF32 "f32, tf32, tf32, f32"
#define FP8_TO_F16 "f16, e4m3 e5m2, e4m3 e5m2, f16"
#define FP8_TO_F32 "f32, e4m3 e5m2, e4m3 e5m2, f32"
#define F64 "f64, f64, f64, f64"
#define BYTES "s32, s8 u8, s8 u8, s32"
#define NIBBLES "s32, s4 u4, s4 u4, s32"
#define SINGLE_BITS "s32, b1, b1, s32"

const sim_form sim_mma_forms[] = {
    QUAD_PAIR_FORM(F16),
    QUAD_PAIR_FORM("f32, f16, f16, f16 f32"),
    DENSE_FORM(75, F16, "(m16n8k8)"),
    DENSE_FORM(75, F16_TO_F32, "(m16n8k8)"),
    DENSE_FORM(80, F16, "(m16n8k16)"),
    DENSE_FORM(80, F16_TO_F32, "(m16n8k16)"),
    DENSE_FORM(80, BF16, "(m16n8k8 m16n8k16)"),
    DENSE_FORM(80, TF32, "(m16n8k4 m16n8k8)"),
    DENSE_FORM(89, FP8_TO_F16, "(m16n8k16 m16n8k32)"),
    DENSE_FORM(89, FP8_TO_F32, "(m16n8k16 m16n8k32)"),
    DENSE_FORM(80, F64, "(m8n8k4) [rn rz rm rp]"),
    DENSE_FORM(90, F64, "(m16n8k4 m16n8k8 m16n8k16) [rn rz rm rp]"),
    DENSE_FORM(75, BYTES, "(m8n8k16) [satfinite]"),
    DENSE_FORM(80, BYTES, "(m16n8k16 m16n8k32) [satfinite]"),
    DENSE_FORM(75, NIBBLES, "(m8n8k32) [satfinite]"),
    DENSE_FORM(80, NIBBLES, "(m16n8k32 m16n8k64) [satfinite]"),
    DENSE_FORM(75, SINGLE_BITS, "(m8n8k128) (xor) (popc)"),
    DENSE_FORM(80, SINGLE_BITS, "(m8n8k128 m16n8k128 m16n8k256) (and xor) (popc)"),
    SPARSE_FORM(80, F16, "(m16n8k16 m16n8k32)"),
    SPARSE_FORM(80, F16_TO_F32, "(m16n8k16 m16n8k32)"),
    SPARSE_FORM(80, BF16, "(m16n8k16 m16n8k32)"),
    SPARSE_FORM(80, TF32, "(m16n8k8 m16n8k16)"),
    SPARSE_FORM(89, FP8_TO_F32, "(m16n8k64)"),
    SPARSE_FORM(80, BYTES, "(m16n8k32 m16n8k64) [satfinite]"),
    SPARSE_FORM(80, NIBBLES, "(m16n8k64 m16n8k128) [satfinite]"),
    {0}};
