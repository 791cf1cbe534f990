/* What the entry points of folds share. */
#ifndef GS_API_FOLD_H
#define GS_API_FOLD_H

#include "api/internal.h"

/* Checks the shape of `dst` for a fold of `shape` along the axes in the mask `folded`, and makes a
 * view of it that has that shape. Unless the fold is a scan, the view has a stride of 0 along each
 * folded axis. `name` is for the message. */
gs_status gs_fold_align(gs_array *aligned, const gs_array *dst, const char *name,
                        const gs_shape *shape, unsigned folded, bool is_scan);

/* Returns how many elements of `shape` go into each result. */
int64_t gs_fold_length(const gs_shape *shape, unsigned folded);

/* Whether a GPU, whose threads follow the source, would store many results far apart. `aligned` is
 * from gs_fold_align. If there is a result for each element, `folded` is 0. */
bool gs_fold_scatters(const gs_call *call, const gs_array *aligned, const gs_array *src,
                      unsigned folded);

/* Results that are made in scratch memory, in the order of their source's memory. */
typedef struct gs_turned_results {
    gs_array dst, staged; /* `staged` has no data if the results go straight to `dst` */
} gs_turned_results;

/* Results in another order than that of a reduction's source can be slow to make. In that case this
 * points `aligned` at scratch memory. Call gs_fold_turn_back after adding the reduction. */
gs_status gs_fold_turn(gs_call *call, gs_array *aligned, const gs_array *src, unsigned folded,
                       gs_turned_results *turned);

/* Adds the transposing copy to the destination, if there is to be one. */
gs_status gs_fold_turn_back(gs_call *call, const gs_turned_results *turned);

/* Adds an inclusive gs_scan of all the elements. */
gs_status gs_call_scan(gs_call *call, const gs_array *dst, const gs_array *src, const gs_op *op);

#endif
