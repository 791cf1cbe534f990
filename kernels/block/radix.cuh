/* What the two kernels of the radix sort share. It is a least-significant-digit sort:
 * radix_count.cu counts all digits once, and radix_pass.cu then runs once for each digit.
 *
 * A key's rank is an unsigned integer of the same size that sorts as the key should, and a digit
 * is one byte of the rank. Besides the macros of key.cuh, the planner defines GS_COUNTER_SIZE,
 * the size of the counts in gs_radix_state. */
#pragma once
#include "key.cuh"
#include "shuffle.cuh"

constexpr int GS_PASSES = sizeof(GS_BITS);
typedef gs_counter<GS_COUNTER_SIZE>::type gs_count;

GS_FN GS_BITS gs_rank(GS_BITS bits) {
#if GS_INFINITY == 0x7f800000
    /* A shorter way for f32. The addition turns either zero into +0, and any NaN into
     * 0x7fffffff. Then negative numbers have all bits flipped, and others only the sign bit. */
    const float x = __uint_as_float(bits);
    bits = __float_as_uint(GS_DESCENDING ? __fsub_rn(0, x) : __fadd_rn(x, 0));
    return bits ^ ((int)bits >> 31 | 1u << 31);
#else
    const gs_order_rule rule = gs_rule();
    return gs_number_rank(&rule, bits);
#endif
}

/* Returns byte `pass` of a key's rank. */
GS_FN unsigned gs_digit(GS_BITS bits, unsigned pass) {
    /* This selector of __byte_perm takes byte 0 of the first word, and zeros from the second. */
    constexpr unsigned FIRST_BYTE = 0x4440;
    const GS_BITS rank = gs_rank(bits);
    const unsigned word =
        sizeof rank == 8 && pass >= 4 ? (unsigned)((uint64_t)rank >> 32) : (unsigned)rank;
    return __byte_perm(word, 0, FIRST_BYTE + pass % 4);
}
