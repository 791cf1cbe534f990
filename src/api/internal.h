/* What the public entry points share. */
#ifndef GS_API_INTERNAL_H
#define GS_API_INTERNAL_H

#include "core/backend.h"

/* Copies the user's option struct, of any release's size, over a zeroed one. It may be NULL. */
gs_status gs_options_read(void *ours, size_t size, const void *theirs, const char *name);
#define GS_READ_OPTIONS(ours, theirs) gs_options_read(&(ours), sizeof(ours), theirs, #theirs)

gs_status gs_args_check(const gs_arg *args, size_t arg_count);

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

#endif
