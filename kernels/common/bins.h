/* A histogram's bins. A value's slot is the number of thresholds that it has reached, so slot k + 1
 * is bin k, and the first and last slots hold what is not counted. */
#ifndef GS_COMMON_BINS_H
#define GS_COMMON_BINS_H

#include "types.h"

typedef struct gs_bins {
    int64_t count;
    const double *edges; /* or NULL for even ones */
    double low, high, step;
    uint64_t is_single;  /* even edges are rounded to f32 */
    double start, scale; /* (x - start) * scale is within a half of x's place among even edges; a
                          * scale of 0 means that the work type is too coarse to promise that */
} gs_bins;

/* As NumPy's linspace computes it. */
GS_FN double gs_edge(const gs_bins *bins, int64_t k) {
    if (bins->edges)
        return bins->edges[k];
    double edge = k == bins->count ? bins->high : (double)k * bins->step + bins->low;
    return bins->is_single ? (float)edge : edge;
}

/* The least value that is past edge k: at it will do, but for the last. NaN if there is none. */
GS_FN double gs_f64_threshold(const gs_bins *bins, int64_t k) {
    double edge = gs_edge(bins, k);
    return k < bins->count ? edge : edge == INFINITY ? NAN : nextafter(edge, (double)INFINITY);
}

GS_FN float gs_f32_threshold(const gs_bins *bins, int64_t k) {
    double exact = gs_f64_threshold(bins, k);
    float near = (float)exact;
    return near < exact ? nextafterf(near, INFINITY) : near;
}

GS_FN bool gs_edge_is_bad(const gs_bins *bins, int64_t k) {
    return !(bins->edges[k] >= bins->edges[k ? k - 1 : 0]);
}

#endif
