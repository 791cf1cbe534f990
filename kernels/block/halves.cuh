/* Products of f32 matrices on tensor cores that multiply only f16, after Ootomo and Yokota
 * (arXiv 2203.03341).
 *
 * Each line (a row of A or a column of B) is scaled by a power of two that brings its largest
 * element to between 2^14 and 2^15. Each element is then split into two f16 halves, as high +
 * low / 2^11. The product of two elements is taken to be
 *
 *     high * high + (high * low + low * high) / 2^11
 *
 * The first term is accumulated in the "sum", and the bracket in the "correction".
 *
 * The result must be within (k + 16) u |A| |B| of the exact one, where u = 2^-24. Splitting
 * costs each input at most 2u, and the missing term low * low is at most 4u. Tensor cores
 * truncate, by up to 10.5u in 16 terms, so the sum is moved to an ordinary f32 every few steps.
 * From k = 64 on, all of these together leave k u / 8 of the bound unused.
 *
 * That margin is for the "tiny" elements, which are below 2^-13 after scaling and so run out of
 * f16's exponents. Each adds up to 2^-19 to a result's error, and |A| |B| is no less than the
 * result. So a result is safe if it is at least 256 / k times the number of tiny elements in its
 * row and column. Any other result is rejected, and computed again by matmul.cu. So is a NaN,
 * which is what the halves of an infinity lead to. */
#pragma once
#include "tensor.h"

constexpr float GS_LOW_SCALE = 0x1p11f;
constexpr float GS_TINY = 0x1p-13f;
constexpr int GS_TOP_EXPONENT = 14; /* of a line's largest element, once it is scaled */
constexpr int GS_F32_FRACTION_BITS = 23;
constexpr int GS_F32_BIAS = 127;

/* Returns the exponent of the power of two that a line is divided by. */
GS_FN int gs_line_exponent(gs_line line) {
    return max((int)(line.largest >> GS_F32_FRACTION_BITS), 1) - GS_F32_BIAS - GS_TOP_EXPONENT;
}

GS_FN float gs_power_of_two(int exponent) {
    return gs_f32_from_bits((exponent + GS_F32_BIAS) << GS_F32_FRACTION_BITS);
}

/* Returns x * 2^exponent, for an exponent of at most 254. It takes two factors, since one float
 * cannot hold every such power. */
GS_FN float gs_ldexp(float x, int exponent) {
    const int whole = max(exponent, 2 * (1 - GS_F32_BIAS));
    const int half = whole >> 1;
    return x * gs_power_of_two(half) * gs_power_of_two(whole - half);
}

/* Scales x, which is an element of `line`, and splits it. Returns whether it is tiny. */
GS_FN bool gs_split_into_halves(gs_f16 &high, gs_f16 &low, float x, gs_line line) {
    const float scaled = gs_ldexp(x, -gs_line_exponent(line));
    high = gs_f16_from_f32(scaled);
    low = gs_f16_from_f32((scaled - gs_f16_to_f32(high)) * GS_LOW_SCALE);
    return x != 0 && fabsf(scaled) < GS_TINY;
}

/* Replaces `sum` by the result that it and its correction make, with the scaling undone. Returns
 * whether that result can be trusted. Against a line of zeros, any result but NaN can. */
GS_FN bool gs_join_halves(float &sum, float correction, gs_line row, gs_line col, float k) {
    const float scaled = fmaf(correction, 1 / GS_LOW_SCALE, sum);
    const float least = 256 / k * row.tiny + 256 / k * col.tiny;
    sum = gs_ldexp(scaled, gs_line_exponent(row) + gs_line_exponent(col));
    return fabsf(scaled) >= (row.largest && col.largest ? least : 0);
}
