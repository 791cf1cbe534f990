/* The arithmetic that all matrix-product kernels share, for real, integer and complex types.
 * They compute c = alpha * a b + beta * c. The planner defines:
 *
 *   gs_a, gs_b, gs_c   the element types of the three matrices
 *   gs_value           the type in which products are summed
 *   GS_BATCH_NDIM      the number of batch dimensions
 */
#pragma once
#include "access.cuh"
#include "fold.cuh"
#include "product.h"

/* N elements that one access moves. */
template <class T, int N>
using gs_aligned_pack = gs_pack<T, N, (N > 1 ? N * sizeof(T) : alignof(T))>;

template <class T>
constexpr bool gs_is_complex = requires(T z) {
    z.im;
};

/* Converts an element of a matrix to gs_value. */
template <class T>
GS_FN gs_value gs_widen(T x) {
    return x;
}

template <class V = gs_value>
GS_FN V gs_widen(gs_f16 x) {
    return gs_f16_to_f32(x);
}

template <class V = gs_value>
GS_FN V gs_widen(gs_bf16 x) {
    return gs_bf16_to_f32(x);
}

/* clang-format off */
/* Converts a gs_value to an element of `c`. */
template <class T> GS_FN void gs_narrow(T &out, T x) { out = x; }
GS_FN void gs_narrow(gs_f16 &out, float x) { out = gs_f16_from_f32(x); }
GS_FN void gs_narrow(gs_bf16 &out, float x) { out = gs_bf16_from_f32(x); }

/* Returns a * b + c. Floats are rounded once, and integers wrap. */
GS_FN gs_f32 gs_fma(gs_f32 a, gs_f32 b, gs_f32 c) { return fmaf(a, b, c); }
GS_FN gs_f64 gs_fma(gs_f64 a, gs_f64 b, gs_f64 c) { return fma(a, b, c); }
GS_FN gs_i32 gs_fma(gs_i32 a, gs_i32 b, gs_i32 c) { return gs_i32_add(gs_i32_mul(a, b), c); }
GS_FN gs_i64 gs_fma(gs_i64 a, gs_i64 b, gs_i64 c) { return gs_i64_add(gs_i64_mul(a, b), c); }
/* clang-format on */

template <class Z>
GS_FN Z gs_fma(Z a, Z b, Z c) {
    return {gs_fma(-a.im, b.im, gs_fma(a.re, b.re, c.re)),
            gs_fma(a.im, b.re, gs_fma(a.re, b.im, c.im))};
}

template <class T>
GS_FN bool gs_equals(T x, int number) {
    if constexpr (gs_is_complex<T>)
        return x.re == number && x.im == 0;
    else
        return x == number;
}

template <class T>
GS_FN T gs_plus(T a, T b) {
    if constexpr (gs_is_complex<T>)
        return {a.re + b.re, a.im + b.im};
    else
        return gs_fma(a, T(1), b);
}

/* A sum, as gs_warp_reduce takes it. */
struct gs_partial {
    gs_value sum;
};

GS_FN gs_partial gs_combine(gs_partial earlier, gs_partial later) {
    return {gs_plus(earlier.sum, later.sum)};
}

/* Returns factor * x. A factor of 0 or 1 does no arithmetic, so that it cannot turn an infinity
 * into NaN. */
GS_FN gs_value gs_scaled(gs_value factor, gs_value x) {
    if (gs_equals(factor, 0))
        return {};
    return gs_equals(factor, 1) ? x : gs_fma(factor, x, {});
}

/* Returns the row (x) and column (y) of tile `number`, in a matrix of `down` by `across` tiles.
 * Tiles are numbered column by column within bands of a few rows, so that blocks which run
 * together read the same inputs and find them in L2. */
GS_FN uint2 gs_tile_at(unsigned number, unsigned down, unsigned across) {
    constexpr unsigned BAND = 8;
    const unsigned band = number / across / BAND * BAND;
    const unsigned rest = number - band * across;
    const unsigned rows = min(down - band, BAND);
    return {band + rest % rows, rest / rows};
}

/* Applies alpha and beta to the first `valid` of N neighbouring sums, and stores them at
 * `address`. If beta is 0, the old values are not read. */
template <int N>
GS_FN void gs_finish(char *address, const gs_value *sums, int valid, const gs_factors &factors) {
    const gs_value alpha = *(const gs_value *)factors.alpha;
    const gs_value beta = *(const gs_value *)factors.beta;
    gs_aligned_pack<gs_c, N> results = {};
    if (!gs_equals(beta, 0))
        results.load(address, valid);
#pragma unroll
    for (int k = 0; k < N; k++)
        gs_narrow(results.at[k],
                  gs_plus(gs_scaled(alpha, sums[k]), gs_scaled(beta, gs_widen(results.at[k]))));
    results.store(address, valid);
}
