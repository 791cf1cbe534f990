/* What the public entry points share. */
#ifndef GS_API_INTERNAL_H
#define GS_API_INTERNAL_H

#include "core/backend.h"

#include <gridstride/sort.h>
#include <gridstride/window.h>

/* Copies the user's option struct, of any release's size, over a zeroed one. It may be NULL. */
gs_status gs_options_read(void *ours, size_t size, const void *theirs, const char *name);
#define GS_READ_OPTIONS(ours, theirs) gs_options_read(&(ours), sizeof(ours), theirs, #theirs)

gs_status gs_args_check(const gs_arg *args, size_t arg_count);

/* From GS_AXIS's bits to one bit for each dimension. */
gs_status gs_axes_read(uint32_t axes, const gs_shape *shape, unsigned *folded);

gs_status gs_boundary_check(gs_boundary boundary);

/* gs_array_transpose's view, as a value. */
gs_status gs_array_permuted(gs_array *view, const gs_array *array, const int *axes);

/* Frees what gs_reduce_to_host keeps with a stream. */
void gs_mailbox_close(gs_stream *stream);

/* A handle for the user, which takes references to the view's memory and type. */
gs_status gs_array_publish(gs_array **array, const gs_array *view);

/* Adds a copy that converts and broadcasts, between arrays that the stream can reach. */
gs_status gs_call_copy(gs_call *call, const gs_array *dst, const gs_array *src);

/* Replaces *array by a packed copy in scratch memory. */
gs_status gs_call_detach(gs_call *call, gs_array *array);

/* Adds a gs_map. `builtin` says what the code does, if it is one of ours. */
gs_status gs_call_map(gs_call *call, const gs_array *dst, const char *code, const gs_arg *args,
                      size_t arg_count, const gs_code_options *options, gs_builtin builtin);
gs_status gs_call_fill(gs_call *call, const gs_array *dst, gs_arg value);

/* Adds a gs_dot that works in the given type. */
gs_status gs_call_dot(gs_call *call, const gs_array *dst, const gs_array *x, const gs_array *y,
                      gs_dtype working, uint32_t axes);

/* Adds a sort. With `dst_values` and no `values`, positions stand in. Either dst may be NULL. */
gs_status gs_call_sort(gs_call *call, const gs_array *dst_keys, const gs_array *dst_values,
                       const gs_array *keys, const gs_array *values,
                       const gs_sort_options *options);

/* Adds a gs_reduce_by_key, and leaves the number of runs at `count` on the device. */
gs_status gs_call_reduce_by_key(gs_call *call, const gs_array *dst_keys, const gs_array *dst_values,
                                int64_t *count, const gs_array *keys, const gs_array *values,
                                const gs_op *op, const gs_code_options *code);

/* Adds dst[r][k] = src[r][positions[r][k]], on three matrices of one shape that do not overlap. */
gs_status gs_call_permute_rows(gs_call *call, const gs_array *dst, const gs_array *src,
                               const gs_array *positions);

#endif
