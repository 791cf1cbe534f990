/* A histogram's bins, and the exact comparisons that put a value in one.
 *
 * `count` bins have count + 1 edges. Each edge has a threshold, which is the least value that
 * lies past it. A value's slot is the number of thresholds that it has reached. So slot k + 1 is
 * bin k, and the first and last slots hold the values that are not counted. */
#ifndef GS_COMMON_BINS_H
#define GS_COMMON_BINS_H

#include "types.h"

typedef struct gs_bins {
    int64_t count;
    const double *edges;    /* NULL if the bins are even */
    double low, high, step; /* even bins' first edge, last edge and width */
    uint64_t is_single;     /* whether even edges are rounded to f32 */
    /* For even bins, (x - start) * scale is within a half of x's position among the edges.
     * `scale` is 0 if the values' type is too coarse to promise that. */
    double start, scale;
} gs_bins;

/* Returns edge k. Even edges are computed as NumPy's linspace computes them. */
GS_FN double gs_edge(const gs_bins *bins, int64_t k) {
    if (bins->edges)
        return bins->edges[k];
    double edge = k == bins->count ? bins->high : (double)k * bins->step + bins->low;
    return bins->is_single ? (float)edge : edge;
}

/* Returns the least value that is past edge k, or NaN if there is none. A value on an edge is
 * past it, except on the last edge, which belongs to the last bin. */
GS_FN double gs_f64_threshold(const gs_bins *bins, int64_t k) {
    double edge = gs_edge(bins, k);
    if (k < bins->count)
        return edge;
    return edge == INFINITY ? NAN : nextafter(edge, (double)INFINITY);
}

/* Returns the least float that is past edge k. */
GS_FN float gs_f32_threshold(const gs_bins *bins, int64_t k) {
    double exact = gs_f64_threshold(bins, k);
    float near = (float)exact;
    return near < exact ? nextafterf(near, INFINITY) : near;
}

/* Whether edge k of the user's edges is NaN, or less than the one before. */
GS_FN bool gs_edge_is_bad(const gs_bins *bins, int64_t k) {
    return !(bins->edges[k] >= bins->edges[k ? k - 1 : 0]);
}

#endif
