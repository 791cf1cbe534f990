/* The primitives other than map and fold, as the back ends receive them. Where a description asks
 * for a packed array, the entry point has already made a packed copy if one was needed. No input
 * overlaps an output unless the description allows it. */
#ifndef GS_CORE_WORK_H
#define GS_CORE_WORK_H

#include "common/add.h"
#include "common/bins.h"
#include "common/order.h"
#include "common/product.h"
#include "common/runs.h"
#include "common/work.h"
#include "core/job.h"
#include "core/window.h"

#include <gridstride/matmul.h>

/* Selects the points, in C order, at which a job's value is true. As in a fold, gs_t0 is the type
 * of that value and operand 0 is not written. A find uses only `list.count`, which starts as -1 and
 * receives the first such position. */
typedef struct gs_selection {
    gs_job job;
    bool negated; /* selects the points at which the value is false */
    gs_keep keeps;
    int source; /* the operand whose elements are kept */
    int size;   /* of one kept element or position, in bytes */
    gs_list list;
} gs_selection;

/* Folds each run of values into one result. A run starts wherever `heads` is 1. The job has one
 * dimension, and its operand 1 is packed and has the fold's value type. Operand 0 gives only the
 * type of the results, which go to `list`. */
typedef struct gs_run_fold {
    gs_fold fold;
    const char *heads;
    bool gives_lengths; /* the results are the runs' lengths; the job then has only operand 0 */
    gs_list list;
} gs_run_fold;

/* Finds the runs of equal neighbouring keys, and stores all that `arrays` asks for. */
typedef struct gs_run_finding {
    gs_run_arrays arrays;
    bool nans_equal;     /* all keys that have a NaN are equal; otherwise each differs from all */
    const gs_fold *fold; /* of the values, as in a gs_run_fold, or NULL if there are none */
} gs_run_finding;

/* A gather or a scatter. The job runs in C order, and has four operands:
 *
 *   0   the array that is not indexed: a gather's destination, or a scatter's source
 *   1   the indices, of any integer type
 *   2   the indexed array, positioned at index 0
 *   3   a GS_INDEX operand that numbers the indices
 *
 * Each point moves as many bytes as the size of operand 0, which may be that of a whole row. */
typedef struct gs_indexing {
    gs_job job;
    gs_index_mode mode;
    bool distinct;          /* no two indices name the same element */
    int64_t places, stride; /* the extent of the indexed axis, and its stride in bytes */
} gs_indexing;

/* A longer row than this stays a dimension of the job. */
enum { GS_MAX_INDEXED_BYTES = 1 << 30 };

/* How keys are ordered: as numbers, by `rule`, or by the user's comparison. The comparison is a job
 * with no shape, whose gs_element(scalars, &result, &a, &b) tells whether a comes before b. */
typedef struct gs_order {
    gs_dtype dtype;
    int size, alignment;
    gs_order_rule rule;       /* with a comparison, only its `flip` is set */
    const gs_job *comparison; /* or NULL */
} gs_order;

/* Sorts each of a set of packed rows. */
typedef struct gs_sorting {
    gs_order order;
    gs_rows rows;
    int value_size;  /* 1, 2, 4, 8 or 16, which is also their alignment; 0 if there are no values */
    bool drops_keys; /* nobody reads `rows.sorted_keys` afterwards, so it need not be written */
} gs_sorting;

/* A binary search for each of a list of values. */
typedef struct gs_searching {
    gs_order order;
    gs_queries queries;
    bool right; /* gives the position after any equal elements */
} gs_searching;

/* A histogram: counts a job's values, which are f32 or f64, into packed integers of 4 or 8 bytes.
 * As in a fold, gs_t0 is the type of the values. Unlike other jobs, this one may be empty. */
typedef struct gs_binning {
    gs_job job;
    gs_dtype value_dtype;
    gs_bins bins;
    char *counts;
    int count_size;
} gs_binning;

/* c = alpha * a @ b + beta * c, for `count` matrices whose m and n are not 0. The working type is
 * i32, i64, f32, f64 or complex. The operands have that type, but if it is f32 they may also be
 * 16-bit floats. */
typedef struct gs_product {
    gs_product_layout layout;
    gs_factors factors;
    int64_t count;
    gs_dtype working;
    gs_dtype dtypes[3]; /* of a, b and c */
    gs_matmul_mode mode;
} gs_product;

/* The code that makes gs_add_to add numbers of this type, or the parts of complex ones. */
static inline gs_adder gs_adder_of(gs_dtype dtype) {
    static const gs_adder others[GS_STRUCT] = {[GS_BOOL] = GS_ADD_BOOL,
                                               [GS_F16] = GS_ADD_F16,
                                               [GS_BF16] = GS_ADD_BF16,
                                               [GS_F32] = GS_ADD_F32,
                                               [GS_F64] = GS_ADD_F64};
    return gs_kind_of(dtype) == GS_KIND_INTEGER ? (gs_adder)gs_dtypes[dtype].size
                                                : others[gs_dtype_part(dtype)];
}

/* The number of elements in the window. */
static inline int64_t gs_window_taps(const gs_windowing *window) {
    return window->axes[0].taps * window->axes[1].taps * window->axes[2].taps;
}

/* Whether a radix sort can produce this order. */
static inline bool gs_order_has_radix(const gs_order *order) {
    return !order->comparison && gs_kind_of(order->dtype) <= GS_KIND_REAL;
}

#endif
