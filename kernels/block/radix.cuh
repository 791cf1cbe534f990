/* What the two kernels of the radix sort share. A digit is a byte of a key's rank. Counts and the
 * words of the look-back have GS_COUNTER_SIZE bytes. */
#pragma once
#include "key.cuh"
#include "shuffle.cuh"

constexpr int GS_DIGITS = 256, GS_PASSES = sizeof(GS_BITS);
typedef gs_counter<GS_COUNTER_SIZE>::type gs_count;

/* All of it starts zeroed. */
struct gs_radix_state {
    unsigned *varying; /* bit p says that the keys of some row differ in digit p */
    unsigned *tickets; /* [pass] */
    gs_count *totals;  /* [row][pass][digit] */
    gs_count *tiles;   /* [tile][digit] */
};

GS_FN GS_BITS gs_rank(GS_BITS bits) {
#if GS_INFINITY == 0x7f800000
    /* A float addition gives +0 for either zero, and 0x7fffffff for any NaN. */
    const float x = __uint_as_float(bits);
    bits = __float_as_uint(GS_DESCENDING ? __fsub_rn(0, x) : __fadd_rn(x, 0));
    return bits ^ ((int)bits >> 31 | 1u << 31);
#else
    const gs_order_rule rule = gs_rule();
    return gs_number_rank(&rule, bits);
#endif
}

GS_FN unsigned gs_digit(GS_BITS bits, unsigned pass) {
    const GS_BITS rank = gs_rank(bits);
    return __byte_perm(sizeof rank == 8 && pass >= 4 ? (unsigned)((uint64_t)rank >> 32)
                                                     : (unsigned)rank,
                       0, 0x4440 + pass % 4);
}
