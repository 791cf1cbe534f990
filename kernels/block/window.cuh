/* What window_tiled.cu and window_direct.cu share. Both slide a window over up to three axes,
 * for correlation and pooling. A tap is one position within the window. The job's geometry runs
 * over the batch, with the destination as operand 0 and the source as operand 1. The planner
 * defines:
 *
 *   GS_BOUNDARY     what lies beyond the source's ends, as in boundary.h
 *   GS_WEIGHTED     1 for a correlation, 0 for a pooling
 *   GS_CONJUGATES   1 if the weights are to be conjugated
 *   GS_MEAN         1 if each sum is divided by the number of taps
 *   GS_PARTS        2 if the values are complex, else 1
 */
#pragma once
#include "boundary.h"
#include "geometry.cuh"

/* Sets `offset` to the byte offset of the source's element at position `at` along an axis, which
 * may be beyond its ends. Returns false if the boundary puts a zero there. */
GS_FN bool gs_locate(const gs_axis &axis, gs_offset at, gs_offset &offset) {
    const bool is_inside = (gs_index)at < (gs_index)axis.extent;
    if constexpr (GS_BOUNDARY == GS_CLAMPED)
        at = min(max(at, (gs_offset)0), (gs_offset)axis.extent - 1);
    else if (!is_inside)
        at = GS_BOUNDARY < GS_CLAMPED ? 0 : (gs_offset)gs_fold_back(GS_BOUNDARY, at, axis.extent);
    offset = at * (gs_offset)axis.src_stride;
    return GS_BOUNDARY >= GS_CLAMPED || is_inside;
}

/* Loads an element of the source, and converts it to gs_value. */
GS_FN gs_value gs_load(const char *address) {
    gs_value value;
    gs_element(nullptr, &value, (const gs_t1 *)address);
    return value;
}

GS_FN gs_value gs_weight(const gs_window &window, gs_index number) {
    gs_value weight = ((const gs_value *)window.weights)[number];
#if GS_CONJUGATES
    weight.im = -weight.im;
#endif
    return weight;
}

/* Returns a * b + sum. Floats are rounded once, and integers wrap. */
template <class T>
GS_FN T gs_multiply_add(T a, T b, T sum) {
    if constexpr (gs_is<T, float>)
        return __fmaf_rn(a, b, sum);
    else if constexpr (gs_is<T, double>)
        return __fma_rn(a, b, sum);
    else if constexpr (GS_PARTS == 2)
        return {gs_multiply_add(-a.im, b.im, gs_multiply_add(a.re, b.re, sum.re)),
                gs_multiply_add(a.im, b.re, gs_multiply_add(a.re, b.im, sum.im))};
    else
        return (T)((uint64_t)a * (uint64_t)b + (uint64_t)sum);
}

/* Adds one tap to an accumulator. */
GS_FN gs_value gs_accumulate(gs_value acc, gs_value value, gs_value weight) {
#if GS_WEIGHTED
    return gs_multiply_add(weight, value, acc);
#else
    return gs_op_combine(acc, value);
#endif
}

/* Turns the accumulator of a whole window into its result. */
GS_FN gs_result gs_finish(const gs_window &window, gs_value acc) {
#if GS_MEAN
    const int64_t taps = window.axes[0].taps * window.axes[1].taps * window.axes[2].taps;
#if GS_PARTS == 2
    acc = {acc.re / taps, acc.im / taps};
#else
    acc /= taps;
#endif
#endif
    return gs_op_finish(acc);
}
