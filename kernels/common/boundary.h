/* What lies beyond the ends of an array. */
#ifndef GS_COMMON_BOUNDARY_H
#define GS_COMMON_BOUNDARY_H

#include "types.h"

/* The numbers of gs_boundary, which kernels cannot see. Less than these is zero. */
enum { GS_CLAMPED = 2, GS_REFLECTED, GS_SYMMETRIC, GS_WRAPPED };

/* The element that position `at` stands for among `count`, or -1 for zero. */
GS_FN int64_t gs_fold_back(int boundary, int64_t at, int64_t count) {
    if ((uint64_t)at < (uint64_t)count)
        return at;
    if (boundary <= GS_CLAMPED)
        return boundary < GS_CLAMPED ? -1 : at < 0 ? 0 : count - 1;
    const int64_t repeated = boundary == GS_SYMMETRIC;
    int64_t period = boundary == GS_WRAPPED ? count : 2 * (count - 1 + repeated);
    period += !period;
    if (at < -period || at >= 2 * period)
        at %= period;
    at += at < 0 ? period : at >= period ? -period : 0;
    return at < count ? at : period - repeated - at;
}

/* An element of a packed array: its number, and its position along the last three axes. */
typedef struct gs_point {
    int64_t number, at[3], extent[3];
} gs_point;

/* The number of a neighbour, or -1 for zero. A boundary of 0 promises that it is inside. */
GS_FN int64_t gs_neighbour_number(int boundary, gs_point point, int64_t z, int64_t y, int64_t x) {
    const int64_t offsets[3] = {z, y, x};
    int64_t distance = 0;
    bool is_zero = false;
    GS_UNROLLED
    for (int d = 0; d < 3; d++) {
        int64_t at = gs_i64_add(point.at[d], offsets[d]);
        if (boundary && offsets[d]) {
            at = gs_fold_back(boundary, at, point.extent[d]);
            is_zero |= at < 0;
        }
        distance = distance * point.extent[d] + (boundary ? at - point.at[d] : offsets[d]);
    }
    return is_zero ? -1 : point.number + distance;
}

#endif
