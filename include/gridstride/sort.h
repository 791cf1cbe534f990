/* Sorting, searching what is sorted, and counting into bins.
 *
 * Every sort is stable. Numbers have NumPy's order: NaN of either sign is last, even when
 * descending; zeros of both signs are equal; complex numbers go by real part, then imaginary. */
#ifndef GRIDSTRIDE_SORT_H
#define GRIDSTRIDE_SORT_H

#include "algorithm.h"

/* An order of your own, which structs need: GS_OPTIONS(gs_comparison, .before = "a.mass < b.mass").
 * `before` says whether `a` must come before `b`. Its arguments are scalars, and arrays that it
 * subscripts and does not write. If it is no strict weak order, as "a < b" is not with NaN, a sort
 * still gives each element once, in an order that depends on the device. */
typedef struct gs_comparison {
    uint64_t size;
    const char *before;
    const gs_arg *args;
    uint64_t arg_count;
    const gs_code_options *code;
} gs_comparison;

typedef struct gs_sort_options {
    uint32_t size;
    uint32_t axes; /* each line along these is sorted on its own; the default is the whole array */
    uint64_t descending;
    const gs_comparison *comparison;
} gs_sort_options;

/* A destination has the shape of its source, or may be flat if all axes are sorted. It may be that
 * source. Sorting takes scratch memory for a copy of the keys and values.
 */
GS_API gs_status gs_sort(gs_stream *stream, gs_array *dst, const gs_array *src,
                         const gs_sort_options *options);

/* Moves `values`, of any type, with their keys. They must broadcast to the shape of `keys`.
 * `dst_keys` may be NULL. */
GS_API gs_status gs_sort_pairs(gs_stream *stream, gs_array *dst_keys, gs_array *dst_values,
                               const gs_array *keys, const gs_array *values,
                               const gs_sort_options *options);

/* Gives the position that each sorted element had in its line. `dst` has an integer type that can
 * hold any such position. */
GS_API gs_status gs_argsort(gs_stream *stream, gs_array *dst, const gs_array *src,
                            const gs_sort_options *options);

typedef struct gs_search_options {
    uint32_t size;
    uint32_t right; /* 1 gives the place after the equal elements, not before them */
    uint64_t descending;
    const gs_comparison *comparison;
} gs_search_options;

/* For each of `values`, where it would go in `sorted`, which has one dimension and that order.
 * `dst` has the shape of `values` and an integer type that can hold the length of `sorted`. Numbers
 * of two types are compared as 64-bit integers if those hold both, and otherwise as doubles. */
GS_API gs_status gs_search_sorted(gs_stream *stream, gs_array *dst, const gs_array *sorted,
                                  const gs_array *values, const gs_search_options *options);

/* ---- Histograms of integers and real numbers, with a bin for each element of `counts`. A bin has
 * its left edge, and the last has its right edge too. NaN and what lies outside are not counted. */

typedef struct gs_histogram_options {
    uint64_t size;
} gs_histogram_options;

/* The edges are evenly spaced from `low` to `high`, which must be finite and in that order. */
GS_API gs_status gs_histogram(gs_stream *stream, gs_array *counts, const gs_array *src, double low,
                              double high, const gs_histogram_options *options);

/* `edges` has one element more than `counts`. If one is NaN or is less than the one before it, the
 * stream fails with GS_ERROR_INVALID: in this call on "cpu", and otherwise at the next wait. */
GS_API gs_status gs_histogram_edges(gs_stream *stream, gs_array *counts, const gs_array *src,
                                    const gs_array *edges, const gs_histogram_options *options);

#endif
