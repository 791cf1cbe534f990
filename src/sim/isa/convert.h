/* The definitions of the basic conversions, for convert.c and for fast/. A conversion's `type` is
 * that of its result, and its `other_type` is that of its source. */
#ifndef GS_SIM_ISA_CONVERT_H
#define GS_SIM_ISA_CONVERT_H

#include "sim/isa/format.h"

SIM_INLINE uint64_t sim_integer_to_integer(const sim_instruction *i, const uint64_t *x) {
    return sim_has(i, MOD_sat) ? sim_saturate(sim_widen(x[0], i->other_type), i->type) : x[0];
}

/* A 64-bit integer as a double that rounds to the instruction's type as the integer does. */
SIM_INLINE double sim_long_as_double(const sim_instruction *i, uint64_t x) {
    const uint64_t excess = 0x7FF; /* the bits that a double may have no room for */
    const bool is_negative = sim_is_signed(i->other_type) && (int64_t)x < 0;
    uint64_t magnitude = is_negative ? 0 - x : x;
    /* So that they are not rounded twice, those bits count only as being there or not. */
    if (i->type != PTX_F64 && magnitude >> 53 && magnitude & excess)
        magnitude = (magnitude & ~excess) | (excess + 1);
    if (is_negative)
        return (double)(int64_t)(0 - magnitude);
    return magnitude ? (double)magnitude : 0; /* some hosts make -0 of 0 when they round down */
}

SIM_INLINE uint64_t sim_integer_to_real(const sim_instruction *i, const uint64_t *x) {
    if (sim_bits(i->other_type) == 64)
        return sim_result_bits(i, sim_long_as_double(i, x[0]), i->type);
    /* The commonest case needs no double, and no test for a NaN. */
    if (i->type == PTX_F32 && !sim_has(i, MOD_sat))
        return sim_float_bits(sim_is_signed(i->other_type) ? (float)(int32_t)x[0]
                                                           : (float)(uint32_t)x[0]);
    if (sim_is_signed(i->other_type))
        return sim_result_bits(i, (int32_t)x[0], i->type);
    return sim_result_bits(i, (uint32_t)x[0], i->type);
}

/* Whether the instruction rounds to a whole number. */
SIM_INLINE bool sim_rounds_to_whole(const sim_instruction *i) {
    return sim_has(i, MOD_rni) || sim_has(i, MOD_rzi) || sim_has(i, MOD_rmi) || sim_has(i, MOD_rpi);
}

/* The value of a floating-point source, rounded to a whole number if the instruction says so.
 * .ftz applies to an f32, except on its way to an f16, and to a bf16. */
SIM_INLINE double sim_converted_value(const sim_instruction *i, uint64_t bits) {
    const ptx_type from = i->other_type;
    const bool may_flush = from == PTX_F32 ? i->type != PTX_F16 : from == PTX_BF16;
    const double value = may_flush ? sim_source_value(i, bits, from) : sim_value(bits, from);
    if (!sim_rounds_to_whole(i))
        return value;
    switch (i->rounding) {
    case SIM_TO_ZERO: return trunc(value);
    case SIM_DOWN: return floor(value);
    case SIM_UP: return ceil(value);
    default: return rint(value);
    }
}

/* A value out of range gives the nearest integer of the type. A NaN gives 0, unless either type has
 * 64 bits: then it gives the integer that has only its top bit set. */
SIM_INLINE uint64_t sim_real_to_integer(const sim_instruction *i, const uint64_t *x) {
    const ptx_type to = i->type;
    const double whole = sim_converted_value(i, x[0]);
    const uint64_t most = sim_ones(sim_is_signed(to) ? sim_bits(to) - 1 : sim_bits(to));
    const uint64_t least = sim_is_signed(to) ? ~most : 0;
    const uint64_t top_bit = most - (most >> 1);
    const double above_most = 2 * (double)top_bit; /* most + 1, which 64 bits may not hold */
    if (whole != whole)
        return i->other_type == PTX_F64 || sim_bits(to) == 64 ? sim_sign_bit(to) : 0;
    if (whole >= above_most)
        return most;
    if (whole <= (double)(int64_t)least)
        return least;
    if (sim_bits(to) == 64)
        return sim_is_signed(to) ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    return sim_is_signed(to) ? (uint32_t)(int32_t)whole : (uint32_t)whole;
}

/* Rounds a floating-point source to the type `to`. .ftz flushes only an f32 result, and .satfinite
 * gives the largest finite number instead of infinity. */
SIM_INLINE uint64_t sim_round_real(const sim_instruction *i, uint64_t bits, ptx_type to) {
    const double value = sim_converted_value(i, bits);
    const uint64_t result =
        to == PTX_F32 ? sim_result_bits(i, value, to) : sim_unflushed_bits(i, value, to);
    return sim_has(i, MOD_satfinite) && isinf(sim_value(result, to)) ? result - 1 : result;
}

/* A conversion between floating-point types, apart from what convert.c says of NaNs. */
SIM_INLINE uint64_t sim_real_to_real(const sim_instruction *i, const uint64_t *x) {
    return sim_round_real(i, x[0], i->type);
}

#endif
