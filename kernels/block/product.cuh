/* The arithmetic of a matrix product. The planner names the type that it works in, gs_value, and
 * the destination's, gs_c; and defines GS_BATCH_NDIM. */
#pragma once
#include "access.cuh"
#include "fold.cuh"
#include "product.h"

/* N elements that one access moves. */
template <class T, int N>
using gs_run = gs_pack<T, N, (N > 1 ? N * sizeof(T) : alignof(T))>;

template <class T>
constexpr bool gs_is_complex = requires(T z) {
    z.im;
};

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
template <class T> GS_FN void gs_narrow(T &out, T x) { out = x; }
GS_FN void gs_narrow(gs_f16 &out, float x) { out = gs_f16_from_f32(x); }
GS_FN void gs_narrow(gs_bf16 &out, float x) { out = gs_bf16_from_f32(x); }

/* a * b + c */
GS_FN gs_f32 gs_fused(gs_f32 a, gs_f32 b, gs_f32 c) { return fmaf(a, b, c); }
GS_FN gs_f64 gs_fused(gs_f64 a, gs_f64 b, gs_f64 c) { return fma(a, b, c); }
GS_FN gs_i32 gs_fused(gs_i32 a, gs_i32 b, gs_i32 c) { return gs_i32_add(gs_i32_mul(a, b), c); }
GS_FN gs_i64 gs_fused(gs_i64 a, gs_i64 b, gs_i64 c) { return gs_i64_add(gs_i64_mul(a, b), c); }
/* clang-format on */

template <class Z>
GS_FN Z gs_fused(Z a, Z b, Z c) {
    return {gs_fused(-a.im, b.im, gs_fused(a.re, b.re, c.re)),
            gs_fused(a.im, b.re, gs_fused(a.re, b.im, c.im))};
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
        return gs_fused(a, T(1), b);
}

/* A sum, as gs_warp_reduce takes it. */
struct gs_partial {
    gs_value sum;
};

GS_FN gs_partial gs_combine(gs_partial earlier, gs_partial later) {
    return {gs_plus(earlier.sum, later.sum)};
}

/* A factor of 0 or 1 does no arithmetic, so that it makes no NaN of an infinity. */
GS_FN gs_value gs_scaled(gs_value factor, gs_value x) {
    return gs_equals(factor, 0) ? gs_value{} : gs_equals(factor, 1) ? x : gs_fused(factor, x, {});
}

/* The row and column of a tile, from its number. Blocks that run together cover a band of a few
 * rows, so that L2 serves them. */
GS_FN uint2 gs_tile_at(unsigned number, unsigned down, unsigned across) {
    constexpr unsigned BAND = 8;
    const unsigned band = number / across / BAND * BAND;
    const unsigned rest = number - band * across;
    const unsigned rows = min(down - band, BAND);
    return {band + rest % rows, rest / rows};
}

/* Finishes the first `valid` of N neighbouring results. */
template <int N>
GS_FN void gs_finish(char *place, const gs_value *sums, int valid, const gs_factors &factors) {
    const gs_value alpha = *(const gs_value *)factors.alpha;
    const gs_value beta = *(const gs_value *)factors.beta;
    gs_run<gs_c, N> results = {};
    if (!gs_equals(beta, 0))
        results.load(place, valid);
#pragma unroll
    for (int k = 0; k < N; k++)
        gs_narrow(results.at[k],
                  gs_plus(gs_scaled(alpha, sums[k]), gs_scaled(beta, gs_widen(results.at[k]))));
    results.store(place, valid);
}
