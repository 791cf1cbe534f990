/* The floating-point formats e4m3, e5m2, f16, bf16, f32 and f64, as the hardware reads and rounds
 * them.
 *
 * A double holds any of their values exactly, so definitions compute in doubles. Where the type is
 * known to be f32, the compiler turns that back into arithmetic on floats. */
#ifndef GS_SIM_ISA_FORMAT_H
#define GS_SIM_ISA_FORMAT_H

#include "sim/isa/form.h"

#include <fenv.h>
#include <math.h>

/* These four give the same bits as another type. */

SIM_INLINE float sim_float(uint64_t bits) {
    const uint32_t word = (uint32_t)bits;
    float x;
    memcpy(&x, &word, sizeof x);
    return x;
}

SIM_INLINE double sim_double(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

SIM_INLINE uint32_t sim_float_bits(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

SIM_INLINE uint64_t sim_double_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

SIM_INLINE int sim_fraction_bits(ptx_type type) {
    switch (type) {
    case PTX_F64: return 52;
    case PTX_F32: return 23;
    case PTX_F16: return 10;
    case PTX_E4M3: return 3;
    case PTX_E5M2: return 2;
    default: return 7;
    }
}

SIM_INLINE uint64_t sim_sign_bit(ptx_type type) {
    return (uint64_t)1 << (sim_bits(type) - 1);
}

/* The bits of infinity, which are also the mask of the exponent. */
SIM_INLINE uint64_t sim_infinity(ptx_type type) {
    return sim_sign_bit(type) - ((uint64_t)1 << sim_fraction_bits(type));
}

/* A tf32 is an f32 without this many of its lowest bits. */
enum { SIM_TF32_IGNORED_BITS = 13 };

/* What is added to an exponent to give its field. */
SIM_INLINE int sim_bias(ptx_type type) {
    return (int)(sim_infinity(type) >> (sim_fraction_bits(type) + 1));
}

/* The bits of the largest finite number. An e4m3 has no infinity, and only one NaN of each sign. */
SIM_INLINE uint64_t sim_largest(ptx_type type) {
    return type == PTX_E4M3 ? sim_sign_bit(type) - 2 : sim_infinity(type) - 1;
}

/* The bits of 1.0. */
SIM_INLINE uint64_t sim_one(ptx_type type) {
    return sim_infinity(type) >> 1 & sim_infinity(type);
}

SIM_INLINE bool sim_is_nan(uint64_t bits, ptx_type type) {
    return (bits & ~sim_sign_bit(type)) > sim_infinity(type);
}

/* The one NaN that arithmetic on an f32, f16 or bf16 gives has every bit but the sign set. */
SIM_INLINE uint64_t sim_nan(ptx_type type) {
    return sim_sign_bit(type) - 1;
}

/* Arithmetic on an f64 passes on a NaN source with its quiet bit set, or else makes this NaN. */
#define SIM_DOUBLE_NAN ((uint64_t)0xFFF8 << 48)
#define SIM_QUIET_BIT ((uint64_t)1 << 51)

/* Turns a subnormal into a zero of the same sign. */
SIM_INLINE uint64_t sim_flush(uint64_t bits, ptx_type type) {
    return bits & sim_infinity(type) ? bits : bits & sim_sign_bit(type);
}

/* Whether the instruction flushes subnormals of that type. An f64 ignores .ftz. */
SIM_INLINE bool sim_flushes(const sim_instruction *i, ptx_type type) {
    return sim_has(i, MOD_ftz) && type != PTX_F64;
}

/* format.c: the parts of the functions below that are too long to inline. */
double sim_f16_value(uint64_t bits);
uint64_t sim_round_to_half(double x, ptx_type type, sim_rounding rounding);
uint64_t sim_round_to_fp8(double x, ptx_type type); /* to nearest, and to a finite number */
bool sim_is_tiny(double x, ptx_type type, sim_rounding rounding);

/* The f16 that has the value of an e4m3 or an e5m2. An e5m2 is the upper byte of one. The digits of
 * a subnormal e4m3 move up until their leading one is in the exponent's lowest place. */
SIM_INLINE uint32_t sim_fp8_as_f16(uint64_t bits, ptx_type type) {
    const uint32_t sign = (uint32_t)(bits & sim_sign_bit(type)) << 8;
    const uint32_t magnitude = (uint32_t)(bits & (sim_sign_bit(type) - 1));
    if (magnitude > (type == PTX_E4M3 ? sim_largest(type) : sim_infinity(type)))
        return (uint32_t)sim_nan(PTX_F16);
    if (type == PTX_E5M2 || !magnitude)
        return sign | magnitude << 8;
    const int fraction_bits = sim_fraction_bits(PTX_E4M3);
    const int leading = 31 - __builtin_clz(magnitude);
    const int shift = leading < fraction_bits ? fraction_bits - leading : 0;
    const uint32_t rebias = (uint32_t)(sim_bias(PTX_F16) - sim_bias(PTX_E4M3) - shift);
    const uint32_t widened = (magnitude << shift) + (rebias << fraction_bits);
    return sign | widened << (sim_fraction_bits(PTX_F16) - fraction_bits);
}

/* The exact value of the bits, for a type of 16 bits or more. */
SIM_INLINE double sim_value(uint64_t bits, ptx_type type) {
    switch (type) {
    case PTX_F64: return sim_double(bits);
    case PTX_F16: return sim_f16_value(bits);
    case PTX_BF16: return sim_float(bits << 16);
    default: return sim_float(bits);
    }
}

/* The value of a source, flushed if the instruction says so. */
SIM_INLINE double sim_source_value(const sim_instruction *i, uint64_t bits, ptx_type type) {
    return sim_value(sim_flushes(i, type) ? sim_flush(bits, type) : bits, type);
}

/* Rounds once: a 16-bit type by `rounding`, and an f32 as the host does. An f64 stays as it is. */
SIM_INLINE uint64_t sim_round(double x, ptx_type type, sim_rounding rounding) {
    if (type == PTX_F64)
        return sim_double_bits(x);
    if (type != PTX_F32)
        return sim_round_to_half(x, type, rounding);
    const float rounded = (float)x;
    return isnan(rounded) ? (uint32_t)sim_nan(PTX_F32) : sim_float_bits(rounded);
}

/* Rounds a result, and applies .sat, which limits it to [0, 1], and .relu. */
SIM_INLINE uint64_t sim_unflushed_bits(const sim_instruction *i, double x, ptx_type type) {
    const uint64_t bits = sim_round(x, type, i->rounding);
    if (!sim_has(i, MOD_sat) && !sim_has(i, MOD_relu))
        return bits;
    const double rounded = sim_value(bits, type);
    if (rounded <= 0 || (sim_has(i, MOD_sat) && isnan(rounded)))
        return 0;
    return sim_has(i, MOD_sat) && rounded > 1 ? sim_one(type) : bits;
}

/* The bits of a result: it is flushed, rounded and limited as the instruction says. */
SIM_INLINE uint64_t sim_result_bits(const sim_instruction *i, double x, ptx_type type) {
    if (sim_flushes(i, type) && sim_is_tiny(x, type, i->rounding))
        x = copysign(0, x);
    return sim_unflushed_bits(i, x, type);
}

/* Makes the host round that way, until sim_end_rounding. At all other times it rounds to nearest.
 */
SIM_INLINE void sim_begin_rounding(sim_rounding rounding) {
    static const int host_modes[] = {
        [SIM_TO_ZERO] = FE_TOWARDZERO, [SIM_DOWN] = FE_DOWNWARD, [SIM_UP] = FE_UPWARD};
    if (rounding != SIM_NEAREST)
        fesetround(host_modes[rounding]);
}

SIM_INLINE void sim_end_rounding(sim_rounding rounding) {
    if (rounding != SIM_NEAREST)
        fesetround(FE_TONEAREST);
}

#endif
