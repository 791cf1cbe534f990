/* The definitions of exactly rounded floating-point arithmetic, for real.c and for fast/.
 *
 * The narrower types are computed as doubles. A double has more than twice their digits, so a sum,
 * product, quotient or root that is rounded to a double first still rounds rightly after that. */
#ifndef GS_SIM_ISA_REAL_H
#define GS_SIM_ISA_REAL_H

#include "sim/isa/format.h"

SIM_INLINE uint64_t sim_add_reals(const sim_instruction *i, const uint64_t *x) {
    const double a = sim_source_value(i, x[0], i->type);
    const double b = sim_source_value(i, x[1], i->type);
    return sim_result_bits(i, a + b, i->type);
}

SIM_INLINE uint64_t sim_subtract_reals(const sim_instruction *i, const uint64_t *x) {
    const double a = sim_source_value(i, x[0], i->type);
    const double b = sim_source_value(i, x[1], i->type);
    return sim_result_bits(i, a - b, i->type);
}

SIM_INLINE uint64_t sim_multiply_reals(const sim_instruction *i, const uint64_t *x) {
    const double a = sim_source_value(i, x[0], i->type);
    const double b = sim_source_value(i, x[1], i->type);
    return sim_result_bits(i, a * b, i->type);
}

SIM_INLINE uint64_t sim_divide_reals(const sim_instruction *i, const uint64_t *x) {
    const double a = sim_source_value(i, x[0], i->type);
    const double b = sim_source_value(i, x[1], i->type);
    return sim_result_bits(i, a / b, i->type);
}

SIM_INLINE uint64_t sim_reciprocal(const sim_instruction *i, const uint64_t *x) {
    return sim_result_bits(i, 1 / sim_source_value(i, x[0], i->type), i->type);
}

SIM_INLINE uint64_t sim_square_root(const sim_instruction *i, const uint64_t *x) {
    const double a = sim_source_value(i, x[0], i->type);
    return sim_result_bits(i, i->type == PTX_F32 ? sqrtf((float)a) : sqrt(a), i->type);
}

/* a * b + c for a type narrower than f64, as a double that rounds to that type as the exact value
 * does. The product is exact. Rounding the sum twice in one direction does no harm, but rounding it
 * twice to nearest may make a false tie. So an inexact sum is given an odd last digit. */
SIM_INLINE double sim_fuse_narrow(double a, double b, double c, sim_rounding rounding) {
    const double product = a * b;
    const double sum = product + c;
    const double part_of_c = sum - product;
    const double error = (product - (sum - part_of_c)) + (c - part_of_c);
    const uint64_t bits = sim_double_bits(sum);
    if (rounding != SIM_NEAREST || !isfinite(sum) || error == 0 || bits & 1)
        return sum;
    return sim_double((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

/* fma. One that the decoder made from a subtraction negates its product or its addend. */
SIM_INLINE uint64_t sim_fused_multiply_add(const sim_instruction *i, const uint64_t *x) {
    const ptx_type type = i->type;
    const uint64_t sign = sim_sign_bit(type);
    const double a = sim_source_value(i, sim_has(i, MOD_NEGATE_PRODUCT) ? x[0] ^ sign : x[0], type);
    const double b = sim_source_value(i, x[1], type);
    const double c = sim_source_value(i, sim_has(i, MOD_NEGATE_ADDEND) ? x[2] ^ sign : x[2], type);
    if (type == PTX_F64)
        return sim_result_bits(i, fma(a, b, c), type);
    /* To flush a result takes more of its digits than a subnormal float keeps. */
    if (type == PTX_F32 && !sim_flushes(i, type))
        return sim_result_bits(i, fmaf((float)a, (float)b, (float)c), type);
    return sim_result_bits(i, sim_fuse_narrow(a, b, c, i->rounding), type);
}

SIM_INLINE uint64_t sim_negate_real(const sim_instruction *i, const uint64_t *x) {
    return sim_result_bits(i, sim_source_value(i, x[0] ^ sim_sign_bit(i->type), i->type), i->type);
}

SIM_INLINE uint64_t sim_real_magnitude(const sim_instruction *i, const uint64_t *x) {
    return sim_result_bits(i, sim_source_value(i, x[0] & ~sim_sign_bit(i->type), i->type), i->type);
}

/* min and max. A NaN loses to a number unless the instruction has .NaN, and -0 is less than +0.
 * With .xorsign.abs, magnitudes are compared, and the result has the product of the signs. */
SIM_INLINE uint64_t sim_real_extreme(const sim_instruction *i, const uint64_t *x) {
    const ptx_type type = i->type;
    uint64_t a_bits = sim_flushes(i, type) ? sim_flush(x[0], type) : x[0];
    uint64_t b_bits = sim_flushes(i, type) ? sim_flush(x[1], type) : x[1];
    uint64_t sign = 0;
    if (sim_has(i, MOD_xorsign)) {
        sign = (a_bits ^ b_bits) & sim_sign_bit(type);
        a_bits &= ~sim_sign_bit(type);
        b_bits &= ~sim_sign_bit(type);
    }
    const double a = sim_value(a_bits, type);
    const double b = sim_value(b_bits, type);
    const bool is_min = i->op == OP_MIN;
    uint64_t chosen = (is_min ? a < b : a > b) || b != b ? a_bits : b_bits;
    if (a == b)
        chosen = is_min ? a_bits | b_bits : a_bits & b_bits;
    const bool is_nan = sim_has(i, MOD_NaN) ? a != a || b != b : a != a && b != b;
    return is_nan ? sim_nan(type) : chosen | sign;
}

#endif
