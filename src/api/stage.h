/* Checks on an algorithm's arrays, and copies of those that its back end cannot take as they are.
 */
#ifndef GS_API_STAGE_H
#define GS_API_STAGE_H

#include "api/internal.h"

/* gs_call_use for an output. */
gs_status gs_call_write(gs_call *call, const gs_array *dst, const char *name);

/* Each of these is an error that names the arrays, unless: the one converts to the other's type; */
gs_status gs_conversion_check(const gs_array *dst, const char *dst_name, const gs_array *src,
                              const char *src_name);
/* `dst` can hold every position among `count`; */
gs_status gs_positions_check(const gs_array *dst, const char *name, int64_t count);
/* `dst` has this shape; */
gs_status gs_result_check(const gs_array *dst, const char *name, const gs_shape *shape);
/* `array` broadcasts to this shape, and `view` is then that; */
gs_status gs_broadcast_check(const gs_array *array, const char *name, const gs_shape *shape,
                             gs_array *view);
/* two outputs, either of which may be NULL, do not overlap. */
gs_status gs_outputs_check(const gs_array *a, const char *a_name, const gs_array *b,
                           const char *b_name);

/* Replaces `input` by a copy if writing `output`, which may be NULL, would disturb it. */
gs_status gs_stage_apart(gs_call *call, gs_array *input, const gs_array *output);

enum {
    GS_STAGE_PACKED = 1, /* the view must be in C order with no gaps */
    GS_STAGE_FILLED = 2  /* a copy must start with the array's elements */
};

/* Sees `array` with this type, and as one dimension in C order: itself if it can be, or else
 * scratch memory. For an output, gs_stage_finish adds the copy back if one is needed. */
gs_status gs_stage_flat(gs_call *call, const gs_array *array, gs_type type, unsigned flags,
                        gs_array *view);
gs_status gs_stage_finish(gs_call *call, const gs_array *dst, const gs_array *view);

/* The same for an input that must be packed. */
static inline gs_status gs_stage_packed(gs_call *call, const gs_array *array, gs_type type,
                                        gs_array *view) {
    return gs_stage_flat(call, array, type, GS_STAGE_PACKED | GS_STAGE_FILLED, view);
}

/* Scratch memory for `count` numbers. */
static inline gs_status gs_call_vector(gs_call *call, gs_dtype dtype, int64_t count,
                                       gs_array *array) {
    return gs_call_temporary(call, (gs_type){dtype, NULL}, &(gs_shape){1, {count}}, array);
}

static inline const gs_backend *gs_backend_of(const gs_call *call) {
    return call->stream->device->backend;
}

/* Any byte but 0 is true, so bools cannot be compared as bytes until this has replaced them by a
 * packed copy that holds only 0 and 1. It leaves other types as they are. */
gs_status gs_stage_bools(gs_call *call, gs_array *array);

#endif
