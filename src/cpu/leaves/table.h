/* The leaves that are built in, once for each instruction set. */
#ifndef GS_CPU_TABLE_H
#define GS_CPU_TABLE_H

#include "common/bins.h"
#include "common/random.h"
#include "leaf.h"

#include <gridstride/algorithm.h>

typedef struct gs_typed_leaves {
    const gs_fold_leaves *folds[GS_OP_ALL + 1];
    void (*multiply)(void *products, const void *x, const void *y, int64_t count);
    /* accs[k] += the sum of weights[j] * values[k + j]; with `starts`, = */
    void (*correlate)(void *accs, const void *values, int64_t count, const void *weights,
                      int64_t taps, bool conjugates, bool starts);
} gs_typed_leaves;

/* Neighbouring values go to different copies of the counters, which may also be the same ones. */
enum { GS_BIN_PIECE = 256, GS_BIN_COPIES = 4 };

typedef struct gs_element_leaves {
    void (*cast[GS_STRUCT])(void *dst, const void *src, gs_dtype from, int64_t count);
    /* out[k] = start + (index + k * stride) * step */
    void (*count_integers)(int64_t *out, int64_t count, int64_t index, int64_t stride,
                           const int64_t *start, const int64_t *step);
    void (*count_reals)(double *out, int64_t count, int64_t index, int64_t stride,
                        const double *start, const double *step);
    void (*draw)(gs_draws *out, int64_t count, uint64_t first, gs_draw draw,
                 const gs_sequence *sequence);
    /* For f32 and f64, with a threshold of that type for each edge. */
    void (*count_slots[2])(int64_t *const copies[GS_BIN_COPIES], const void *values, int64_t count,
                           const gs_bins *bins, const void *thresholds);
    void (*divide[2])(void *values, int64_t count, int64_t divisor); /* f32 and f64 again */
} gs_element_leaves;

/* The values in each row of a panel of `a`, and those that are used. The spare ones keep the rows
 * out of each other's sets in the cache. */
enum { GS_PANEL_USED = 256, GS_PANEL_DEPTH = GS_PANEL_USED + 16 };

/* For a matrix product. Counts are of real numbers, two for each complex one. */
typedef struct gs_product_leaves {
    int rows, cols; /* of a packed tile of sums */
    /* sums += a @ b; with `starts`, =. The rows of `b` are packed. */
    void (*multiply)(void *sums, const void *a, const void *b, int64_t depth, bool starts);
    void (*scale)(void *values, int64_t count, const void *factor, bool is_complex);
    void (*accumulate)(void *sums, const void *values, int64_t count);
    void (*rotate)(void *rotated, const void *values); /* a row of complex numbers, times i */
    bool (*is_zero)(const void *factor, bool is_complex);
} gs_product_leaves;

extern const gs_product_leaves *const gs_product_leaves_base[GS_STRUCT],
    *const gs_product_leaves_v3[GS_STRUCT], *const gs_product_leaves_v4[GS_STRUCT];
extern const gs_typed_leaves gs_typed_leaves_base[GS_STRUCT], gs_typed_leaves_v3[GS_STRUCT],
    gs_typed_leaves_v4[GS_STRUCT];
extern const gs_element_leaves gs_element_leaves_base, gs_element_leaves_v3, gs_element_leaves_v4;

#endif
