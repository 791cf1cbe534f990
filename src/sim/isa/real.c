/* Floating-point arithmetic that is exactly rounded. Most definitions are in real.h. */
#include "sim/isa/real.h"

/* copysign: b with the sign of a. */
static uint64_t copy_sign(const sim_instruction *i, const uint64_t *x) {
    return (x[0] & sim_sign_bit(i->type)) | (x[1] & ~sim_sign_bit(i->type));
}

/* testp. Zero counts as normal. */
static uint64_t classify(const sim_instruction *i, const uint64_t *x) {
    const double a = sim_value(x[0], i->type);
    const bool is_subnormal = sim_flush(x[0], i->type) != x[0];
    if (sim_has(i, MOD_finite))
        return isfinite(a) != 0;
    if (sim_has(i, MOD_infinite))
        return isinf(a) != 0;
    if (sim_has(i, MOD_number))
        return !isnan(a);
    if (sim_has(i, MOD_notanumber))
        return isnan(a) != 0;
    if (sim_has(i, MOD_subnormal))
        return is_subnormal;
    return isfinite(a) && !is_subnormal;
}

/* fma.oob gives zero if a factor is the NaN with which a tensor copy fills what is out of bounds.
 */
static uint64_t multiply_add_in_bounds(const sim_instruction *i, const uint64_t *x) {
    const uint64_t fill = 0x7FF7;
    const uint64_t magnitude = sim_sign_bit(i->type) - 1;
    const bool is_outside = (x[0] & magnitude) == fill || (x[1] & magnitude) == fill;
    return is_outside ? 0 : sim_fused_multiply_add(i, x);
}

#define ROUNDING "(rn rz rm rp)"
#define ANY_ROUNDING "[rn rz rm rp]"
#define REALS "f32 f64 " SIM_HALVES

/* add, sub and mul have the same forms. */
#define BASIC(types, modifiers)                                                                    \
    SIM_FORM(OP_ADD, "add", types, modifiers, "T = T T", .element = sim_add_reals),                \
        SIM_FORM(OP_SUB, "sub", types, modifiers, "T = T T", .element = sim_subtract_reals),       \
        SIM_FORM(OP_MUL, "mul", types, modifiers, "T = T T", .element = sim_multiply_reals)

#define FUSED(mnemonic, types, modifiers)                                                          \
    SIM_FORM(OP_FMA, mnemonic, types, modifiers, "T = T T T", .element = sim_fused_multiply_add)

const sim_form sim_real_forms[] = {
    BASIC("f32", ANY_ROUNDING " [ftz] [sat]"),
    BASIC("f64", ANY_ROUNDING),
    BASIC(SIM_HALVES, "[rn] [ftz] [sat]"),
    FUSED("fma", "f32", ROUNDING " [ftz] [sat]"),
    FUSED("mad", "f32", ROUNDING " [ftz] [sat]"),
    FUSED("fma", "f64", ROUNDING),
    FUSED("mad", "f64", ROUNDING),
    FUSED("fma", "f16 f16x2", "(rn) [ftz] [sat relu]"),
    FUSED("fma", "bf16 bf16x2", "(rn) [relu]"),
    SIM_FORM(OP_FMA, "fma", SIM_HALVES, "(rn) (oob) [sat relu]", "T = T T T",
             .element = multiply_add_in_bounds),
    SIM_FORM(OP_DIV, "div", "f32", "(rn rz rm rp full) [ftz]", "T = T T",
             .element = sim_divide_reals),
    SIM_FORM(OP_DIV, "div", "f64", ROUNDING, "T = T T", .element = sim_divide_reals),
    SIM_FORM(OP_RCP, "rcp", "f32 f64", ROUNDING " [ftz]", "T = T", .element = sim_reciprocal),
    SIM_FORM(OP_SQRT, "sqrt", "f32 f64", ROUNDING " [ftz]", "T = T", .element = sim_square_root),
    SIM_FORM(OP_RCP, "rcp", "f32", "(approx) [ftz]", "T = T", .element = sim_reciprocal),
    SIM_FORM(OP_SQRT, "sqrt", "f32", "(approx) [ftz]", "T = T", .element = sim_square_root),
    SIM_FORM(OP_ABS, "abs", REALS, "[ftz]", "T = T", .element = sim_real_magnitude),
    SIM_FORM(OP_NEG, "neg", REALS, "[ftz]", "T = T", .element = sim_negate_real),
    SIM_FORM(OP_OTHER, "copysign", "f32 f64", "", "T = T T", .lane = copy_sign),
    SIM_FORM(OP_MIN, "min", REALS, "[ftz] [NaN]", "T = T T", .element = sim_real_extreme),
    SIM_FORM(OP_MAX, "max", REALS, "[ftz] [NaN]", "T = T T", .element = sim_real_extreme),
    SIM_FORM(OP_MIN, "min", "f32 " SIM_HALVES, "[ftz] [NaN] (xorsign) (abs)", "T = T T",
             .element = sim_real_extreme),
    SIM_FORM(OP_MAX, "max", "f32 " SIM_HALVES, "[ftz] [NaN] (xorsign) (abs)", "T = T T",
             .element = sim_real_extreme),
    SIM_FORM(OP_OTHER, "testp", "f32 f64", "(finite infinite number notanumber normal subnormal)",
             "pred = T", .lane = classify),
    {0}};
