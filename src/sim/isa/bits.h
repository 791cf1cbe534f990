/* The definitions of common logic and shifts, for bits.c and for fast/.
 *
 * Some spell out the case of 32 bits, because the host's vectors hold twice as many of those. */
#ifndef GS_SIM_ISA_BITS_H
#define GS_SIM_ISA_BITS_H

#include "sim/isa/form.h"

SIM_INLINE uint64_t sim_and(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[0] & x[1];
}

SIM_INLINE uint64_t sim_or(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[0] | x[1];
}

SIM_INLINE uint64_t sim_xor(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[0] ^ x[1];
}

SIM_INLINE uint64_t sim_not(const sim_instruction *i, const uint64_t *x) {
    return sim_bits(i->type) == 32 ? ~(uint32_t)x[0] : ~x[0];
}

/* All ones if the condition holds. Masking with this needs no branch. */
SIM_INLINE uint32_t sim_all_if(bool condition) {
    return 0 - (uint32_t)condition;
}

/* A count past the type's width shifts every bit out. */
SIM_INLINE uint64_t sim_shift_left(const sim_instruction *i, const uint64_t *x) {
    if (sim_bits(i->type) <= 32)
        return (uint32_t)x[0] << ((uint32_t)x[1] & 31) & sim_all_if((uint32_t)x[1] < 32);
    return x[0] << (x[1] & 63) & (0 - (uint64_t)(x[1] < 64));
}

/* The bits that come in are zeros, or for a signed type, copies of the sign. */
SIM_INLINE uint64_t sim_shift_right(const sim_instruction *i, const uint64_t *x) {
    const uint32_t count = (uint32_t)x[1];
    if (sim_bits(i->type) <= 32 && sim_is_signed(i->type))
        return (uint64_t)((int32_t)x[0] >> (count < 31 ? count : 31));
    if (sim_bits(i->type) <= 32)
        return (uint32_t)x[0] >> (count & 31) & sim_all_if(count < 32);
    if (sim_is_signed(i->type))
        return (uint64_t)((int64_t)x[0] >> (count < 63 ? count : 63));
    return x[0] >> (x[1] & 63) & (0 - (uint64_t)(x[1] < 64));
}

/* A count of bits from 0 to 32: .clamp stops a larger one at 32, and .wrap takes it modulo 32. */
SIM_INLINE uint32_t sim_limit_count(const sim_instruction *i, uint32_t count) {
    return sim_has(i, MOD_clamp) && count > 31 ? 32 : count & 31;
}

/* shf shifts the 64 bits that have b above a. It keeps the upper word after a shift to the left,
 * and the lower one after a shift to the right. */
SIM_INLINE uint64_t sim_funnel_shift(const sim_instruction *i, const uint64_t *x) {
    const uint32_t low = (uint32_t)x[0];
    const uint32_t high = (uint32_t)x[1];
    const uint32_t count = sim_limit_count(i, (uint32_t)x[2]);
    if (count == 32)
        return sim_has(i, MOD_l) ? low : high;
    /* The other word moves by 32 - count, in two steps because that may be all its width. */
    if (sim_has(i, MOD_l))
        return high << count | low >> 1 >> (31 - count);
    return low >> count | high << 1 << (31 - count);
}

SIM_INLINE uint64_t sim_count_ones(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return (uint64_t)__builtin_popcountll(x[0]);
}

SIM_INLINE uint64_t sim_leading_zeros(const sim_instruction *i, const uint64_t *x) {
    if (sim_bits(i->type) == 32)
        return x[0] ? (uint32_t)__builtin_clz((uint32_t)x[0]) : 32;
    return x[0] ? (uint32_t)__builtin_clzll(x[0]) : 64;
}

/* prmt. Each hexadecimal digit of c makes one byte of the result: its low three bits pick one of
 * the bytes of a and then b, and its top bit asks for that byte's sign in every bit. */
SIM_INLINE uint64_t sim_permute(const sim_instruction *i, const uint64_t *x) {
    uint32_t result = 0;
    (void)i;
    for (int k = 0; k < 4; k++) {
        const uint32_t digit = (uint32_t)x[2] >> 4 * k;
        const uint32_t word = digit & 4 ? (uint32_t)x[1] : (uint32_t)x[0];
        const uint32_t byte = word >> 8 * (digit & 3) & 0xFF;
        result |= (digit & 8 ? (byte >> 7) * 0xFF : byte) << 8 * k;
    }
    return result;
}

#endif
