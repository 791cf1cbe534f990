/* Checks on an algorithm's arrays, and staging. To stage an array is to replace it by a copy in
 * scratch memory if its back end cannot take it as it is, because of its type, its strides or an
 * overlap. The `name` parameters say what messages call the arrays. */
#ifndef GS_API_STAGE_H
#define GS_API_STAGE_H

#include "api/internal.h"

/* Does what gs_call_use does, and also fails if `dst` cannot be written because it overlaps
 * itself. */
gs_status gs_call_write(gs_call *call, const gs_array *dst, const char *name);

/* Fails unless `src` converts to the type of `dst`. */
gs_status gs_conversion_check(const gs_array *dst, const char *dst_name, const gs_array *src,
                              const char *src_name);

/* Fails unless `dst` has an integer type that can hold 0 to count - 1. */
gs_status gs_positions_check(const gs_array *dst, const char *name, int64_t count);

/* Fails unless `dst` has this shape. */
gs_status gs_result_check(const gs_array *dst, const char *name, const gs_shape *shape);

/* Fails unless `array` broadcasts to this shape. Otherwise sets `view` to the broadcast array. */
gs_status gs_broadcast_check(const gs_array *array, const char *name, const gs_shape *shape,
                             gs_array *view);

/* Fails if two outputs overlap. Either may be NULL. */
gs_status gs_outputs_check(const gs_array *a, const char *a_name, const gs_array *b,
                           const char *b_name);

/* Replaces `input` by a copy if it overlaps `output`, which may be NULL. */
gs_status gs_stage_apart(gs_call *call, gs_array *input, const gs_array *output);

enum {
    GS_STAGE_PACKED = 1, /* the view must be in C order with no gaps */
    GS_STAGE_FILLED = 2  /* a copy must start with the array's elements */
};

/* Gives `array` as a one-dimensional view of this type, in C order. The view is of the array itself
 * if possible, and otherwise of scratch memory. For an output, call gs_stage_finish afterwards. */
gs_status gs_stage_flat(gs_call *call, const gs_array *array, gs_type type, unsigned flags,
                        gs_array *view);

/* Adds the copy from a staged output back to `dst`, unless `view` is `dst` itself. */
gs_status gs_stage_finish(gs_call *call, const gs_array *dst, const gs_array *view);

/* Does what gs_stage_flat does, for an input that must be packed. */
static inline gs_status gs_stage_packed(gs_call *call, const gs_array *array, gs_type type,
                                        gs_array *view) {
    return gs_stage_flat(call, array, type, GS_STAGE_PACKED | GS_STAGE_FILLED, view);
}

/* Makes a one-dimensional array of `count` numbers in scratch memory. */
static inline gs_status gs_call_vector(gs_call *call, gs_dtype dtype, int64_t count,
                                       gs_array *array) {
    return gs_call_temporary(call, (gs_type){.dtype = dtype},
                             &(gs_shape){.ndim = 1, .extent = {count}}, array);
}

static inline const gs_backend *gs_backend_of(const gs_call *call) {
    return call->stream->device->backend;
}

/* Replaces an array of bools by a packed copy that holds only 0 and 1, and leaves other types
 * alone. Any byte but 0 is true, so bools cannot be compared as bytes without this. */
gs_status gs_stage_bools(gs_call *call, gs_array *array);

#endif
