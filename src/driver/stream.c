/* Streams, and the functions that a stream runs on the host. */
#include "driver/capture.h"
#include "driver/internal.h"

#include <stdlib.h>

int drv_stream_create(const drv_context *context, gsim_stream **created, unsigned flags) {
    DRV_NEED(created);
    return gsim_stream_create(drv_simulated(context), created, flags);
}

int drv_stream_create_with_priority(const drv_context *context, gsim_stream **created,
                                    unsigned flags, int priority) {
    DRV_TRY(drv_stream_create(context, created, flags));
    gsim_stream_set_priority(*created, priority);
    return CUDA_SUCCESS;
}

int drv_stream_destroy(const drv_context *context, gsim_stream *created) {
    if ((uintptr_t)created > CUDA_STREAM_PER_THREAD) {
        DRV_TRY(drv_stream_check(context, created));
        drv_abandon_captures(created);
    }
    return gsim_stream_destroy(drv_simulated(context), created);
}

/* ---- Describing a stream ---- */

int drv_stream_check(const drv_context *context, const void *stream) {
    gsim_stream *found;
    return drv_find_stream(context, stream, &found);
}

int drv_stream_flags(const drv_context *context, const void *stream, unsigned *flags) {
    gsim_stream *found;
    DRV_TRY(drv_find_stream(context, stream, &found));
    DRV_NEED(flags);
    *flags = gsim_stream_describe(found).flags;
    return CUDA_SUCCESS;
}

int drv_stream_id(const drv_context *context, const void *stream, uint64_t *id) {
    gsim_stream *found;
    DRV_TRY(drv_find_stream(context, stream, &found));
    DRV_NEED(id);
    *id = gsim_stream_describe(found).id;
    return CUDA_SUCCESS;
}

int drv_stream_device(const drv_context *context, const void *stream, int *ordinal) {
    DRV_TRY(drv_stream_check(context, stream));
    DRV_NEED(ordinal);
    *ordinal = drv_context_ordinal(context);
    return CUDA_SUCCESS;
}

int drv_stream_priority(const drv_context *context, const void *stream, int *priority) {
    gsim_stream *found;
    DRV_TRY(drv_find_stream(context, stream, &found));
    DRV_NEED(priority);
    *priority = gsim_stream_describe(found).priority;
    return CUDA_SUCCESS;
}

void drv_stream_priority_range(int *least, int *greatest) {
    if (least)
        *least = GSIM_LEAST_PRIORITY;
    if (greatest)
        *greatest = GSIM_GREATEST_PRIORITY;
}

/* ---- Waiting ---- */

int drv_stream_synchronize(const drv_context *context, const void *stream) {
    gsim_stream *found;
    DRV_TRY(drv_find_uncaptured_stream(context, stream, &found));
    DRV_TRY(drv_check_unsafe_call());
    return gsim_stream_synchronize(found);
}

int drv_stream_query(const drv_context *context, const void *stream) {
    gsim_stream *found;
    DRV_TRY(drv_find_uncaptured_stream(context, stream, &found));
    DRV_TRY(drv_check_unsafe_call());
    return gsim_stream_query(found);
}

int drv_stream_wait_event(const drv_context *context, const void *stream, gsim_event *event,
                          unsigned flags) {
    gsim_stream *found;
    bool is_done;
    DRV_NEED(flags == 0 || flags == CUDA_EVENT_WAIT_EXTERNAL);
    if (flags == CUDA_EVENT_WAIT_EXTERNAL)
        return drv_capture_external(context, stream, CUDA_GRAPH_NODE_TYPE_WAIT_EVENT, event);
    DRV_TRY(drv_capture_wait(context, stream, event, &is_done));
    if (is_done)
        return CUDA_SUCCESS;
    DRV_TRY(drv_check_uncaptured_event(context, event, true));
    DRV_TRY(drv_find_uncaptured_stream(context, stream, &found));
    return gsim_stream_wait_event(found, event);
}

/* ---- Running the program's functions ---- */

/* A call that waits in a stream. It has one of the two kinds of function. */
typedef struct queued_call {
    drv_host_function *host_function;
    drv_stream_callback *callback;
    void *stream_argument;
    void *data;
} queued_call;

static void run_call(void *queued, int fault) {
    const queued_call call = *(queued_call *)queued;
    free(queued);
    if (call.callback)
        call.callback(call.stream_argument, fault, call.data);
    else if (fault == CUDA_SUCCESS)
        call.host_function(call.data);
}

static int queue_call(gsim_stream *stream, queued_call call) {
    DRV_NEED(call.host_function || call.callback);
    queued_call *queued = malloc(sizeof *queued);
    if (!queued)
        return drv_error(CUDA_ERROR_OUT_OF_MEMORY);
    *queued = call;
    const int code = gsim_stream_call(stream, run_call, queued);
    if (code != CUDA_SUCCESS)
        free(queued);
    return code;
}

int drv_queue_host_function(gsim_stream *stream, drv_host_function *function, void *data) {
    return queue_call(stream, (queued_call){.host_function = function, .data = data});
}

int drv_launch_host_function(const drv_context *context, const void *stream,
                             drv_host_function *function, void *data) {
    gsim_stream *found;
    bool is_captured;
    DRV_TRY(drv_find_work_stream(context, stream, &found, &is_captured));
    if (!is_captured)
        return drv_queue_host_function(found, function, data);
    drv_node_params node = {.type = CUDA_GRAPH_NODE_TYPE_HOST,
                            .host = {.function = function, .data = data}};
    return drv_capture_node(found, &node);
}

int drv_stream_add_callback(const drv_context *context, const void *stream,
                            drv_stream_callback *function, void *stream_argument, void *data,
                            unsigned flags) {
    gsim_stream *found;
    DRV_NEED(flags == 0);
    DRV_TRY(drv_find_uncaptured_stream(context, stream, &found));
    const queued_call call = {
        .callback = function, .stream_argument = stream_argument, .data = data};
    return queue_call(found, call);
}
