/* f32 on tensor cores, after Ootomo and Yokota (arXiv 2203.03341).
 *
 * Each line is scaled by a power of two that brings its largest element to between 2^14 and 2^15,
 * and each element becomes high + low / 2^11, both f16. A product is then
 *
 *     high high + (high low + low high) / 2^11
 *
 * With u = 2^-24, each input loses at most 2u in its halves, and the missing low low is at most 4u.
 * Tensor cores truncate, by up to 10.5u in 16 terms, so the first sum is moved to an ordinary f32
 * every few steps. From k = 64 on, all this leaves k u / 8 of the bound (k + 16) u |A| |B| unused.
 *
 * That is for the tiny elements, below 2^-13, which run out of f16's exponents. Each adds up to
 * 2^-19 to a result's error, and |A| |B| is no less than the result. So one of at least 256 / k
 * times their number is safe, and any other is rejected; as is NaN, which is what an infinity's
 * halves lead to. */
#pragma once
#include "tensor.h"

constexpr float GS_LOW_SCALE = 0x1p11f, GS_TINY = 0x1p-13f;

/* The power of two that a line is divided by. */
GS_FN int gs_line_exponent(gs_line line) {
    return max((int)(line.largest >> 23), 1) - 127 - 14;
}

/* x 2^exponent, for an exponent of at most 254. */
GS_FN float gs_shifted(float x, int exponent) {
    const int whole = max(exponent, -252);
    const int half = whole >> 1;
    return x * gs_f32_from_bits((half + 127) << 23) * gs_f32_from_bits((whole - half + 127) << 23);
}

/* Returns whether x is tiny. */
GS_FN bool gs_halve(gs_f16 &high, gs_f16 &low, float x, gs_line line) {
    const float scaled = gs_shifted(x, -gs_line_exponent(line));
    high = gs_f16_from_f32(scaled);
    low = gs_f16_from_f32((scaled - gs_f16_to_f32(high)) * GS_LOW_SCALE);
    return x != 0 && fabsf(scaled) < GS_TINY;
}

/* Makes a result of its two sums, and returns whether it can be trusted. */
GS_FN bool gs_rejoin(float &sum, float correction, gs_line row, gs_line col, float k) {
    const float scaled = fmaf(correction, 1 / GS_LOW_SCALE, sum);
    const float least = 256 / k * row.tiny + 256 / k * col.tiny;
    sum = gs_shifted(scaled, gs_line_exponent(row) + gs_line_exponent(col));
    return fabsf(scaled) >= (row.largest && col.largest ? least : 0);
}
