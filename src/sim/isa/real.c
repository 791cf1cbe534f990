/* Floating-point arithmetic that is exactly rounded.
 *
 * The narrower types are computed as doubles. A sum, product, quotient or root that is rounded to a
 * double first still rounds rightly after that, and a fused product is rounded to odd first. */
#include "sim/isa/real.h"

/* Which operand's NaN an f64 instruction passes on, if it has several. */
static uint64_t pass_nan(const sim_instruction *i, const uint64_t *x) {
    static const int order[] = {1, 2, 0};
    static const int order_of_quotient[] = {0, 1, 2};
    for (int k = 0; k < 3; k++) {
        uint64_t each = x[(i->opcode[0] == 'd' ? order_of_quotient : order)[k]];
        if (sim_is_nan(each, PTX_F64))
            return each | SIM_QUIET_BIT;
    }
    return SIM_DOUBLE_NAN;
}

static uint64_t finish(const sim_instruction *i, const uint64_t *x, double result, ptx_type type) {
    return type == PTX_F64 && isnan(result) ? pass_nan(i, x) : sim_output(i, result, type);
}

static double fuse(double a, double b, double c, const sim_instruction *i, ptx_type type) {
    if (type == PTX_F64)
        return fma(a, b, c);
    double product = a * b;
    double sum = product + c;
    double part = sum - product;
    double error = (product - (sum - part)) + (c - part);
    uint64_t bits = sim_double_bits(sum);
    if (i->rounding != SIM_NEAREST || !isfinite(sum) || error == 0 || bits & 1)
        return sum;
    return sim_double((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

static uint64_t arithmetic_of(const sim_instruction *i, const uint64_t *x, ptx_type type) {
    double a = sim_input(i, x[0], type);
    double b = sim_input(i, x[1], type);
    double result;
    char name = i->opcode[0];
    if (i->source_count == 3) {
        double c = sim_input(i, x[2], type);
        result = fuse(sim_has(i, MOD_NEGATE_PRODUCT) ? -a : a, b,
                      sim_has(i, MOD_NEGATE_ADDEND) ? -c : c, i, type);
    } else if (i->source_count == 2) {
        result = name == 'a' ? a + b : name == 's' ? a - b : name == 'm' ? a * b : a / b;
    } else {
        result = name == 'r' ? 1 / a : sqrt(a);
    }
    return finish(i, x, result, type);
}

static uint64_t arithmetic(const sim_instruction *i, const uint64_t *x) {
    return sim_each_half(i, x, arithmetic_of);
}

static uint64_t sign_of(const sim_instruction *i, const uint64_t *x, ptx_type type) {
    double a = sim_input(i, x[0], type);
    return finish(i, x, i->opcode[0] == 'a' ? fabs(a) : -a, type);
}

static uint64_t change_sign(const sim_instruction *i, const uint64_t *x) {
    return sim_each_half(i, x, sign_of);
}

static uint64_t copy_sign(const sim_instruction *i, const uint64_t *x) {
    return (x[0] & sim_sign_bit(i->type)) | (x[1] & ~sim_sign_bit(i->type));
}

static uint64_t extreme_of(const sim_instruction *i, const uint64_t *x, ptx_type type) {
    double a = sim_input(i, x[0], type);
    double b = sim_input(i, x[1], type);
    bool takes_least = i->opcode[1] == 'i';
    bool differ = !signbit(a) != !signbit(b);
    if (sim_has(i, MOD_xorsign)) {
        a = fabs(a);
        b = fabs(b);
    }
    bool is_less = a < b || (a == b && signbit(a));
    double result = isnan(a) ? b : isnan(b) ? a : is_less == takes_least ? a : b;
    if (sim_has(i, MOD_NaN) && isunordered(a, b))
        result = NAN;
    return finish(i, x, sim_has(i, MOD_xorsign) && differ ? -result : result, type);
}

static uint64_t extreme(const sim_instruction *i, const uint64_t *x) {
    return sim_each_half(i, x, extreme_of);
}

static uint64_t classify(const sim_instruction *i, const uint64_t *x) {
    double a = sim_value(x[0], i->type);
    bool is_subnormal = sim_flush(x[0], i->type) != x[0];
    return sim_has(i, MOD_finite)       ? isfinite(a) != 0
           : sim_has(i, MOD_infinite)   ? isinf(a) != 0
           : sim_has(i, MOD_number)     ? !isnan(a)
           : sim_has(i, MOD_notanumber) ? isnan(a) != 0
           : sim_has(i, MOD_subnormal)  ? is_subnormal
                                        : isfinite(a) && !is_subnormal;
}

#define ROUNDING "rn rz rm rp"

const sim_form sim_real_forms[] = {
    {"add sub mul", "f32", "[" ROUNDING "] [ftz] [sat]", "T=TT", arithmetic},
    {"add sub mul", "f64", "[" ROUNDING "]", "T=TT", arithmetic},
    {"add sub mul", SIM_HALVES, "[rn] [ftz] [sat]", "T=TT", arithmetic},
    {"fma mad", "f32", "(" ROUNDING ") [ftz] [sat]", "T=TTT", arithmetic},
    {"fma mad", "f64", "(" ROUNDING ")", "T=TTT", arithmetic},
    {"fma", "f16 f16x2", "(rn) [ftz] [sat relu]", "T=TTT", arithmetic},
    {"fma", "bf16 bf16x2", "(rn) [relu]", "T=TTT", arithmetic},
    {"div", "f32", "(" ROUNDING " full) [ftz]", "T=TT", arithmetic},
    {"div", "f64", "(" ROUNDING ")", "T=TT", arithmetic},
    {"rcp sqrt", "f32 f64", "(" ROUNDING ") [ftz]", "T=T", arithmetic},
    {"rcp sqrt", "f32", "(approx) [ftz]", "T=T", arithmetic},
    {"abs neg", "f32 f64 " SIM_HALVES, "[ftz]", "T=T", change_sign},
    {"copysign", "f32 f64", "", "T=TT", copy_sign},
    {"min max", "f32 f64 " SIM_HALVES, "[ftz] [NaN]", "T=TT", extreme},
    {"min max", "f32 " SIM_HALVES, "[ftz] [NaN] (xorsign) (abs)", "T=TT", extreme},
    {"testp", "f32 f64", "(finite infinite number notanumber normal subnormal)", "P=T", classify},
    {0}};
