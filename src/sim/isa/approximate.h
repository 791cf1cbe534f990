/* The definitions of common approximate instructions, for approximate.c and for fast/.
 *
 * The exponential and the logarithm are series that are good to 2^-33. Unlike the C library's, they
 * have no branches or tables, so a loop over the lanes becomes vector code. */
#ifndef GS_SIM_ISA_APPROXIMATE_H
#define GS_SIM_ISA_APPROXIMATE_H

#include "sim/isa/format.h"

/* 2^x is 2^n e^r, where n is the integer nearest to x, and r is the rest times ln 2. */
SIM_INLINE double sim_exp2(float x) {
    const double ln2 = 0.6931471805599453;
    const double shifter = 0x1.8p52; /* adding it rounds to an integer, in the sum's low bits */
    const float limit = 200;         /* past this, every result is 0 or infinite */
    const float at_most = x > limit ? limit : x;
    const double clamped = at_most < -limit ? -limit : at_most;
    const double shifted = clamped + shifter;
    const double r = (clamped - (shifted - shifter)) * ln2;
    const double tail =
        1. / 24 + r * (1. / 120 + r * (1. / 720 + r * (1. / 5040 + r * (1. / 40320 + r / 362880))));
    const double power = sim_double((sim_double_bits(shifted) << 52) + sim_one(PTX_F64));
    return (1 + r * (1 + r * (.5 + r * (1. / 6 + r * tail)))) * power;
}

/* x is 2^n m, with m between the roots of 1/2 and 2. The natural logarithm of m is twice the
 * inverse hyperbolic tangent of (m - 1) / (m + 1). */
SIM_INLINE double sim_log2(float x) {
    const double two_over_ln2 = 2.8853900817779268;
    const uint64_t root_of_half = 0x3FE6A09E667F3BCD;
    const uint64_t biased_n = (sim_double_bits(x) - root_of_half + sim_one(PTX_F64)) >> 52;
    const double m = sim_double(sim_double_bits(x) - (biased_n << 52) + sim_one(PTX_F64));
    const double s = (m - 1) / (m + 1);
    const double q = s * s;
    const double series = 1 + q * (1. / 3 + q * (1. / 5 + q * (1. / 7 + q * (1. / 9 + q / 11))));
    /* An integer in the low bits of 2^52 is added to it. AVX2 has no other way to convert one. */
    const double n = sim_double(biased_n | sim_double_bits(0x1p52)) - (0x1p52 + 1023);
    const double unless_zero = x > 0 ? INFINITY : NAN;
    const double special = x == 0 ? -INFINITY : unless_zero;
    return x > 0 && x < INFINITY ? n + two_over_ln2 * s * series : special;
}

SIM_INLINE uint64_t sim_power_of_two(const sim_instruction *i, const uint64_t *x) {
    return sim_result_bits(i, sim_exp2((float)sim_source_value(i, x[0], i->type)), i->type);
}

SIM_INLINE uint64_t sim_logarithm(const sim_instruction *i, const uint64_t *x) {
    return sim_result_bits(i, sim_log2((float)sim_source_value(i, x[0], i->type)), i->type);
}

SIM_INLINE uint64_t sim_inverse_root(const sim_instruction *i, const uint64_t *x) {
    return sim_result_bits(i, 1 / sqrt(sim_source_value(i, x[0], i->type)), i->type);
}

/* div.approx multiplies by the reciprocal, which is zero for a divisor above 2^126. Dividing by
 * infinity has the same effect. */
SIM_INLINE uint64_t sim_divide_roughly(const sim_instruction *i, const uint64_t *x) {
    const float b = (float)sim_source_value(i, x[1], PTX_F32);
    const float divisor = fabsf(b) > 0x1p126F ? copysignf(INFINITY, b) : b;
    return sim_result_bits(i, sim_source_value(i, x[0], PTX_F32) / divisor, PTX_F32);
}

#endif
