/* The calls that take a stream, apart from copies and launches. This file is built twice: see
 * standin/per_thread.h. */
#include "standin/per_thread.h"
#include "standin/runtime/runtime.h"

/* ---- Waits and events ---- */

GS_API int PTSZ(cudaStreamSynchronize)(void *stream) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_synchronize(rt_context(), standin_stream(stream)));
}

GS_API int PTSZ(cudaStreamQuery)(void *stream) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_query(rt_context(), standin_stream(stream)));
}

GS_API int PTSZ(cudaStreamWaitEvent)(void *stream, gsim_event *event, unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_wait_event(rt_context(), standin_stream(stream), event, flags));
}

GS_API int PTSZ(cudaEventRecord)(gsim_event *event, void *stream) {
    RT_TRY(rt_enter());
    return rt_result(drv_event_record(rt_context(), standin_stream(stream), event, 0));
}

GS_API int PTSZ(cudaEventRecordWithFlags)(gsim_event *event, void *stream, unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_event_record(rt_context(), standin_stream(stream), event, flags));
}

/* ---- Functions that run on the host ---- */

GS_API int PTSZ(cudaLaunchHostFunc)(void *stream, drv_host_function *function, void *data) {
    RT_TRY(rt_enter());
    return rt_result(
        drv_launch_host_function(rt_context(), standin_stream(stream), function, data));
}

GS_API int PTSZ(cudaStreamAddCallback)(void *stream, drv_stream_callback *function, void *data,
                                       unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_add_callback(rt_context(), standin_stream(stream), function, stream,
                                             data, flags));
}

/* ---- Memory ---- */

GS_API int PTSZ(cudaMallocAsync)(void **data, size_t size, void *stream) {
    RT_TRY(rt_enter());
    return rt_result(drv_allocate_async(rt_context(), standin_stream(stream), data, size));
}

GS_API int PTSZ(cudaMallocFromPoolAsync)(void **data, size_t size, drv_pool *pool, void *stream) {
    RT_TRY(rt_enter());
    return rt_result(
        drv_allocate_from_pool(rt_context(), standin_stream(stream), pool, data, size));
}

GS_API int PTSZ(cudaFreeAsync)(void *data, void *stream) {
    RT_TRY(rt_enter());
    return rt_result(drv_free_async(rt_context(), standin_stream(stream), data));
}

GS_API int PTSZ(cudaStreamAttachMemAsync)(void *stream, void *data, size_t size, unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_attach(rt_context(), standin_stream(stream), data, size, flags));
}

GS_API int PTSZ(cudaMemPrefetchAsync)(const void *data, size_t size, drv_location where,
                                      unsigned flags, void *stream) {
    RT_TRY(rt_enter());
    return rt_result(drv_prefetch(rt_context(), standin_stream(stream), data, size, where, flags));
}

/* ---- Describing a stream ---- */

GS_API int PTSZ(cudaStreamGetFlags)(void *stream, unsigned *flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_flags(rt_context(), standin_stream(stream), flags));
}

GS_API int PTSZ(cudaStreamGetId)(void *stream, uint64_t *id) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_id(rt_context(), standin_stream(stream), id));
}

GS_API int PTSZ(cudaStreamGetPriority)(void *stream, int *priority) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_priority(rt_context(), standin_stream(stream), priority));
}

GS_API int PTSZ(cudaStreamGetDevice)(void *stream, int *ordinal) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_device(rt_context(), standin_stream(stream), ordinal));
}
