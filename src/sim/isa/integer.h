/* The definitions of common integer arithmetic, for integer.c and for fast/.
 *
 * Sources come extended to 64 bits, so arithmetic on 64 bits gives the right low bits for any type.
 * Some spell out the case of 32 bits, because the host's vectors hold twice as many of those.
 */
#ifndef GS_SIM_ISA_INTEGER_H
#define GS_SIM_ISA_INTEGER_H

#include "sim/isa/form.h"

/* a + b, which .sat limits to the range of an s32. */
SIM_INLINE uint64_t sim_sum(const sim_instruction *i, uint64_t a, uint64_t b) {
    return sim_has(i, MOD_sat) ? sim_saturate((int64_t)(a + b), PTX_S32) : a + b;
}

/* The product of the first two sources, or with .hi, its upper half. */
SIM_INLINE uint64_t sim_integer_product(const sim_instruction *i, const uint64_t *x) {
    if (!sim_has(i, MOD_hi))
        return x[0] * x[1];
    if (sim_bits(i->type) == 64)
        return (uint64_t)((__uint128_t)sim_widen(x[0], i->type) * sim_widen(x[1], i->type) >> 64);
    if (sim_is_signed(i->type))
        return (uint64_t)((int64_t)x[0] * (int64_t)x[1] >> sim_bits(i->type));
    return x[0] * x[1] >> sim_bits(i->type);
}

SIM_INLINE uint64_t sim_add(const sim_instruction *i, const uint64_t *x) {
    return sim_sum(i, x[0], x[1]);
}

SIM_INLINE uint64_t sim_subtract(const sim_instruction *i, const uint64_t *x) {
    return sim_sum(i, x[0], 0 - x[1]);
}

/* mul and mad. The addend of a mul is 0. */
SIM_INLINE uint64_t sim_multiply_add(const sim_instruction *i, const uint64_t *x) {
    return sim_sum(i, sim_integer_product(i, x), x[2]);
}

/* mul24 and mad24, which take 24 bits of each factor. Their .hi is bits 16 to 47 of the product. */
SIM_INLINE uint64_t sim_multiply_24(const sim_instruction *i, const uint64_t *x) {
    const int64_t sign = sim_is_signed(i->type) ? 1 << 23 : 0;
    const int64_t a = ((int64_t)(x[0] & 0xFFFFFF) ^ sign) - sign;
    const int64_t b = ((int64_t)(x[1] & 0xFFFFFF) ^ sign) - sign;
    return sim_sum(i, (uint64_t)(sim_has(i, MOD_hi) ? a * b >> 16 : a * b), x[2]);
}

/* The hardware gives all ones for a divisor of zero. */
SIM_INLINE uint64_t sim_divide(const sim_instruction *i, const uint64_t *x) {
    if (x[1] == 0)
        return UINT64_MAX;
    if (!sim_is_signed(i->type))
        return sim_bits(i->type) == 64 ? x[0] / x[1] : (uint32_t)x[0] / (uint32_t)x[1];
    /* The host would fault on the least s64 divided by -1. */
    if (sim_bits(i->type) == 64 && x[1] == UINT64_MAX)
        return 0 - x[0];
    return (uint64_t)((int64_t)x[0] / (int64_t)x[1]);
}

SIM_INLINE uint64_t sim_remainder(const sim_instruction *i, const uint64_t *x) {
    return x[1] ? x[0] - sim_divide(i, x) * x[1] : UINT64_MAX;
}

/* .relu turns a negative result into 0. */
SIM_INLINE uint64_t sim_rectify(const sim_instruction *i, uint64_t x) {
    return sim_has(i, MOD_relu) && (int64_t)x < 0 ? 0 : x;
}

SIM_INLINE uint64_t sim_minimum(const sim_instruction *i, const uint64_t *x) {
    return sim_rectify(i, sim_is_less(x[0], x[1], i->type) ? x[0] : x[1]);
}

SIM_INLINE uint64_t sim_maximum(const sim_instruction *i, const uint64_t *x) {
    return sim_rectify(i, sim_is_less(x[0], x[1], i->type) ? x[1] : x[0]);
}

SIM_INLINE uint64_t sim_negate(const sim_instruction *i, const uint64_t *x) {
    return sim_bits(i->type) == 32 ? 0 - (uint32_t)x[0] : 0 - x[0];
}

SIM_INLINE uint64_t sim_magnitude(const sim_instruction *i, const uint64_t *x) {
    if (sim_bits(i->type) == 32)
        return (int32_t)x[0] < 0 ? 0 - (uint32_t)x[0] : (uint32_t)x[0];
    return (int64_t)x[0] < 0 ? 0 - x[0] : x[0];
}

#endif
