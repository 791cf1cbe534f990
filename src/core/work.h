/* The algorithms beyond map and fold, as the back ends get them. The entry points have made packed
 * copies where one is asked for here, and no input overlaps an output unless it says so. */
#ifndef GS_CORE_WORK_H
#define GS_CORE_WORK_H

#include "common/add.h"
#include "common/bins.h"
#include "common/order.h"
#include "common/product.h"
#include "common/work.h"
#include "core/job.h"

#include <gridstride/matmul.h>

/* The points, in C order, at which a job's value is true. As in a fold, gs_t0 is that value and
 * operand 0 is not written. A find has only a count in its list, which starts as -1. */
typedef struct gs_selection {
    gs_job job;
    bool negated;
    enum { GS_KEEP_NOTHING, GS_KEEP_ELEMENTS, GS_KEEP_POSITIONS } keeps;
    int source; /* the operand whose elements are kept */
    int size;   /* of what is kept */
    gs_list list;
} gs_selection;

/* A fold of each run of values, which starts wherever `heads` is 1. The job has one dimension, and
 * its operand 1 is packed and has the fold's value type. Operand 0 gives only the result's type. */
typedef struct gs_run_fold {
    gs_fold fold;
    const char *heads;
    gs_list list;
} gs_run_fold;

typedef enum gs_index_mode {
    GS_GATHER,
    GS_SCATTER,
    GS_SCATTER_ADD, /* unless the indices are distinct, only for integers of 32 and 64 bits */
    GS_LOCATE       /* each element gets its place's offset, or its type's largest value */
} gs_index_mode;

/* Operand 0 is the array that is walked, and operand 1 the indices, which are i32 or 64-bit.
 * Operand 2 is the indexed array at index 0, and operand 3 numbers the indices. The job is in C
 * order. */
typedef struct gs_indexing {
    gs_job job;
    gs_index_mode mode;
    bool distinct;
    int64_t places, stride;
    const int64_t *count; /* on the device: how many indices there are, in one dimension; or NULL */
} gs_indexing;

/* With a comparison, the job has no shape, and its gs_element(scalars, &result, &a, &b) compares.
 */
typedef struct gs_order {
    gs_dtype dtype;
    int size, alignment;
    gs_order_rule rule; /* a comparison has only the flip */
    const gs_job *comparison;
} gs_order;

/* Values have 1, 2, 4, 8 or 16 bytes, and are aligned to that; or 0 if there are none. */
typedef struct gs_sorting {
    gs_order order;
    gs_rows rows;
    int value_size;
} gs_sorting;

typedef struct gs_searching {
    gs_order order;
    gs_queries queries;
    bool right;
} gs_searching;

/* Counts a job's values, which are f32 or f64, into packed integers of 4 or 8 bytes. As in a fold,
 * gs_t0 is the value. The job may be empty. */
typedef struct gs_binning {
    gs_job job;
    gs_dtype value_dtype;
    gs_bins bins;
    char *counts;
    int count_size;
} gs_binning;

/* The fold's job runs over the batch, from the first result and the first element of each. Axes
 * that the window lacks come first, with extents of 1. */
typedef struct gs_windowing {
    gs_fold fold;
    gs_axis axes[3];
    int boundary;
    const char *weights; /* packed, of the fold's value type; or NULL */
    bool conjugates;     /* the weights */
    bool is_mean;
} gs_windowing;

/* c = alpha * a @ b + beta * c, for `count` matrices; m and n are not 0. It works in i32, i64, f32,
 * f64 or a complex type. The operands have that type, or may be 16-bit floats if it is f32. */
typedef struct gs_product {
    gs_product_layout layout;
    gs_factors factors;
    int64_t count;
    gs_dtype working, dtypes[3];
    gs_matmul_mode mode;
} gs_product;

/* For a number's parts. */
static inline gs_adder gs_adder_of(gs_dtype dtype) {
    static const gs_adder others[GS_STRUCT] = {[GS_BOOL] = GS_ADD_BOOL,
                                               [GS_F16] = GS_ADD_F16,
                                               [GS_BF16] = GS_ADD_BF16,
                                               [GS_F32] = GS_ADD_F32,
                                               [GS_F64] = GS_ADD_F64};
    return gs_kind_of(dtype) == GS_KIND_INTEGER ? (gs_adder)gs_dtypes[dtype].size
                                                : others[gs_dtype_part(dtype)];
}

static inline int64_t gs_window_taps(const gs_windowing *window) {
    return window->axes[0].taps * window->axes[1].taps * window->axes[2].taps;
}

static inline bool gs_order_has_radix(const gs_order *order) {
    return !order->comparison && gs_kind_of(order->dtype) <= GS_KIND_REAL;
}

#endif
