/* Helpers that the public entry points share.
 *
 * Most entry points have the same form. The public function makes a gs_call, passes it to a static
 * add_*() function that checks the arguments and adds tasks, and ends with gs_call_finish. The
 * gs_call_*() functions here add a whole algorithm to a call, so that one algorithm can be composed
 * of others. */
#ifndef GS_API_INTERNAL_H
#define GS_API_INTERNAL_H

#include "core/backend.h"

#include <gridstride/sort.h>
#include <gridstride/window.h>

/* No release's option struct is larger than this, so a larger `size` was never set. */
enum { GS_MAX_OPTIONS_BYTES = 4096 };

/* Copies the user's option struct into ours. Theirs may be NULL, or come from an older or a newer
 * release. Fields that it lacks become 0. Fails if it sets a field that ours lacks. */
gs_status gs_options_read(void *ours, size_t size, const void *theirs, const char *name);
#define GS_READ_OPTIONS(ours, theirs) gs_options_read(&(ours), sizeof(ours), theirs, #theirs)

/* Checks that the list is there, and is no longer than GS_MAX_ARGS. */
gs_status gs_args_check(const gs_arg *args, size_t arg_count);

/* Converts a set of axes made with GS_AXIS into a mask with bit d set for dimension d of `shape`.
 * The empty set and GS_ALL_AXES give all dimensions. */
gs_status gs_axes_read(uint32_t axes, const gs_shape *shape, unsigned *folded);

/* Fails unless the number is a gs_boundary. */
gs_status gs_boundary_check(gs_boundary boundary);

/* Makes the view of gs_array_transpose as a plain value, with no handle. */
gs_status gs_array_permuted(gs_array *view, const gs_array *array, const int *axes);

/* Gives the stream's pinned memory for one number on its way to the host. Only a call that waits
 * may use it. */
gs_status gs_mailbox_open(gs_stream *stream, void **result);

/* Frees that memory, and the plan that gs_reduce_to_host keeps. */
void gs_mailbox_close(gs_stream *stream);

/* Makes a handle for the user from a view. The handle holds references to its buffer and its
 * type. */
gs_status gs_array_publish(gs_array **array, const gs_array *view);

/* Adds a copy that converts and broadcasts, between arrays that the stream can reach. */
gs_status gs_call_copy(gs_call *call, const gs_array *dst, const gs_array *src);

/* Replaces *array by a packed copy in scratch memory. */
gs_status gs_call_detach(gs_call *call, gs_array *array);

/* Adds a gs_map. If the code is the library's own, `builtin` says what it does. */
gs_status gs_call_map(gs_call *call, const gs_array *dst, const char *code, const gs_arg *args,
                      size_t arg_count, const gs_code_options *options, gs_builtin builtin);

/* Adds a gs_fill. */
gs_status gs_call_fill(gs_call *call, const gs_array *dst, gs_arg value);

/* Adds a gs_dot that works in the given type. */
gs_status gs_call_dot(gs_call *call, const gs_array *dst, const gs_array *x, const gs_array *y,
                      gs_dtype working, uint32_t axes);

/* Adds a sort. Either destination may be NULL. With `dst_values` but no `values`, the values are
 * the keys' positions, as in gs_argsort. */
gs_status gs_call_sort(gs_call *call, const gs_array *dst_keys, const gs_array *dst_values,
                       const gs_array *keys, const gs_array *values,
                       const gs_sort_options *options);

/* Adds dst[r][k] = src[r][positions[r][k]], on three matrices of one shape that do not overlap. */
gs_status gs_call_permute_rows(gs_call *call, const gs_array *dst, const gs_array *src,
                               const gs_array *positions);

#endif
