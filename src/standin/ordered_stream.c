/* Waits, events, callbacks and allocations in a stream. */
#include "standin/calls.h"

#include <stdlib.h>

typedef struct callback {
    void (*with_status)(void *stream, int status, void *data);
    void (*plain)(void *data);
    void *stream, *data;
} callback;

/* Declares `stream`, and returns from the call if the handle is none. */
#define ENTER(handle)                                                                              \
    gsim_stream *stream;                                                                           \
    RT_TRY(rt_enter_stream(RT_STREAM(handle), &stream))

GS_API int RT_ORDERED(cudaStreamSynchronize)(void *handle) {
    ENTER(handle);
    return rt_result(gsim_stream_synchronize(stream));
}

GS_API int RT_ORDERED(cudaStreamQuery)(void *handle) {
    ENTER(handle);
    return rt_result(gsim_stream_query(stream));
}

GS_API int RT_ORDERED(cudaStreamWaitEvent)(void *handle, gsim_event *event, unsigned flags) {
    ENTER(handle);
    RT_NEED(!flags);
    return rt_result(gsim_stream_wait_event(stream, event));
}

GS_API int RT_ORDERED(cudaEventRecordWithFlags)(gsim_event *event, void *handle, unsigned flags) {
    ENTER(handle);
    RT_NEED(!flags);
    return rt_result(gsim_event_record(event, stream));
}

GS_API int RT_ORDERED(cudaEventRecord)(gsim_event *event, void *handle) {
    return RT_ORDERED(cudaEventRecordWithFlags)(event, handle, 0);
}

static void call_back(void *data, int fault) {
    callback c = *(callback *)data;
    free(data);
    if (c.with_status)
        c.with_status(c.stream, fault, c.data);
    else if (!fault)
        c.plain(c.data);
}

static int add_callback(callback wanted) {
    ENTER(wanted.stream);
    RT_NEED(wanted.with_status || wanted.plain);
    callback *kept = malloc(sizeof *kept);
    RT_TRY(kept ? GSIM_OK : GSIM_OUT_OF_MEMORY);
    *kept = wanted;
    int code = gsim_stream_call(stream, call_back, kept);
    if (code)
        free(kept);
    return rt_result(code);
}

GS_API int RT_ORDERED(cudaStreamAddCallback)(void *handle, void (*function)(void *, int, void *),
                                             void *data, unsigned flags) {
    RT_NEED(!flags);
    return add_callback((callback){function, NULL, handle, data});
}

GS_API int RT_ORDERED(cudaLaunchHostFunc)(void *handle, void (*function)(void *), void *data) {
    return add_callback((callback){NULL, function, handle, data});
}

GS_API int RT_ORDERED(cudaStreamGetFlags)(void *handle, unsigned *flags) {
    ENTER(handle);
    RT_NEED(flags);
    *flags = gsim_stream_describe(stream).flags;
    return GSIM_OK;
}

GS_API int RT_ORDERED(cudaStreamGetId)(void *handle, uint64_t *id) {
    ENTER(handle);
    RT_NEED(id);
    *id = gsim_stream_describe(stream).id;
    return GSIM_OK;
}

/* Every stream has priority 0, is on device 0, and is not being captured. */
static int give_zero(void *handle, int *place) {
    ENTER(handle);
    RT_NEED(place);
    *place = 0;
    return GSIM_OK;
}

GS_API int RT_ORDERED(cudaStreamGetPriority)(void *handle, int *priority) {
    return give_zero(handle, priority);
}

GS_API int RT_ORDERED(cudaStreamGetDevice)(void *handle, int *device) {
    return give_zero(handle, device);
}

GS_API int RT_ORDERED(cudaStreamIsCapturing)(void *handle, int *status) {
    return give_zero(handle, status);
}

GS_API int RT_ORDERED(cudaStreamAttachMemAsync)(void *handle, void *data, size_t size,
                                                unsigned flags) {
    ENTER(handle);
    RT_NEED(flags == 1 || flags == 2 || flags == 4);
    RT_TRY(rt_check_managed(data, size));
    return rt_result(gsim_stream_mark(stream));
}

GS_API int RT_ORDERED(cudaMemPrefetchAsync)(const void *data, size_t size, rt_location where,
                                            unsigned flags, void *handle) {
    enum { ON_DEVICE = 1 };
    ENTER(handle);
    RT_NEED(size && !flags);
    RT_TRY(rt_check_device(where.type == ON_DEVICE ? where.id : 0));
    RT_TRY(rt_check_managed(data, size));
    return rt_result(gsim_stream_mark(stream));
}

GS_API int RT_ORDERED(cudaMallocAsync)(void **data, size_t size, void *handle) {
    ENTER(handle);
    RT_NEED(data);
    *data = NULL;
    return size ? rt_result(gsim_allocate_in_order(data, size, stream)) : GSIM_OK;
}

GS_API int RT_ORDERED(cudaMallocFromPoolAsync)(void **data, size_t size, void *pool, void *handle) {
    RT_TRY(rt_check_pool(pool));
    return RT_ORDERED(cudaMallocAsync)(data, size, handle);
}

GS_API int RT_ORDERED(cudaFreeAsync)(void *data, void *handle) {
    ENTER(handle);
    return data ? rt_result(gsim_free(gsim_process_device(), data, 1 << GSIM_DEVICE, stream))
                : GSIM_OK;
}
