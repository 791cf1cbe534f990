/* The calls that take a stream, apart from copies and launches. This file is built twice: see
 * standin/per_thread.h. */
#include "standin/driver/spelling.h"
#include "standin/per_thread.h"

/* ---- Waits and events ---- */

GS_API int PTSZ(cuStreamSynchronize)(void *stream) {
    CU_TRY(enter_stream(stream));
    return drv_report(drv_stream_synchronize(cu_context(), standin_stream(stream)));
}

GS_API int PTSZ(cuStreamQuery)(void *stream) {
    CU_TRY(enter_stream(stream));
    return drv_report(drv_stream_query(cu_context(), standin_stream(stream)));
}

GS_API int PTSZ(cuStreamWaitEvent)(void *stream, gsim_event *event, unsigned flags) {
    CU_TRY(enter_stream(stream));
    return drv_report(drv_stream_wait_event(cu_context(), standin_stream(stream), event, flags));
}

GS_API int PTSZ(cuEventRecord)(gsim_event *event, void *stream) {
    CU_TRY(enter_stream(stream));
    return drv_report(drv_event_record(cu_context(), standin_stream(stream), event, 0));
}

GS_API int PTSZ(cuEventRecordWithFlags)(gsim_event *event, void *stream, unsigned flags) {
    CU_TRY(enter_stream(stream));
    return drv_report(drv_event_record(cu_context(), standin_stream(stream), event, flags));
}

/* ---- Functions that run on the host ---- */

GS_API int PTSZ(cuLaunchHostFunc)(void *stream, drv_host_function *function, void *data) {
    CU_TRY(enter_stream(stream));
    return drv_report(
        drv_launch_host_function(cu_context(), standin_stream(stream), function, data));
}

GS_API int PTSZ(cuStreamAddCallback)(void *stream, drv_stream_callback *function, void *data,
                                     unsigned flags) {
    CU_TRY(enter_stream(stream));
    return drv_report(drv_stream_add_callback(cu_context(), standin_stream(stream), function,
                                              stream, data, flags));
}

/* ---- Memory ---- */

GS_API int PTSZ(cuMemAllocAsync)(void **data, size_t size, void *stream) {
    CU_TRY(enter_stream(stream));
    return drv_report(drv_allocate_async(cu_context(), standin_stream(stream), data, size));
}

GS_API int PTSZ(cuMemAllocFromPoolAsync)(void **data, size_t size, drv_pool *pool, void *stream) {
    CU_TRY(enter_stream(stream));
    return drv_report(
        drv_allocate_from_pool(cu_context(), standin_stream(stream), pool, data, size));
}

GS_API int PTSZ(cuMemFreeAsync)(void *data, void *stream) {
    CU_TRY(enter_stream(stream));
    return drv_report(drv_free_async(cu_context(), standin_stream(stream), data));
}

GS_API int PTSZ(cuStreamAttachMemAsync)(void *stream, void *data, size_t size, unsigned flags) {
    CU_TRY(enter_stream(stream));
    return drv_report(drv_attach(cu_context(), standin_stream(stream), data, size, flags));
}

GS_API int PTSZ(cuMemPrefetchAsync_v2)(const void *data, size_t size, drv_location where,
                                       unsigned flags, void *stream) {
    CU_TRY(enter_stream(stream));
    return drv_report(drv_prefetch(cu_context(), standin_stream(stream), data, size, where, flags));
}

GS_API int PTSZ(cuMemPrefetchAsync)(const void *data, size_t size, int ordinal, void *stream) {
    const drv_location where = {.type = ordinal < 0 ? CUDA_MEM_LOCATION_TYPE_HOST
                                                    : CUDA_MEM_LOCATION_TYPE_DEVICE,
                                .id = ordinal};
    return PTSZ(cuMemPrefetchAsync_v2)(data, size, where, 0, stream);
}

/* ---- Describing a stream ---- */

GS_API int PTSZ(cuStreamGetFlags)(void *stream, unsigned *flags) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_stream_flags(cu_context(), standin_stream(stream), flags));
}

GS_API int PTSZ(cuStreamGetId)(void *stream, uint64_t *id) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_stream_id(cu_context(), standin_stream(stream), id));
}

GS_API int PTSZ(cuStreamGetPriority)(void *stream, int *priority) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_stream_priority(cu_context(), standin_stream(stream), priority));
}

GS_API int PTSZ(cuStreamGetDevice)(void *stream, int *ordinal) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_stream_device(cu_context(), standin_stream(stream), ordinal));
}

/* Every context of a device can use all its streams, so the answer is this thread's context. */
GS_API int PTSZ(cuStreamGetCtx)(void *stream, drv_context **context) {
    CU_NEED(context);
    *context = cu_context();
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_stream_check(cu_context(), standin_stream(stream)));
}

GS_API int PTSZ(cuStreamGetCtx_v2)(void *stream, drv_context **context, void **green_context) {
    drv_context *unwanted;
    if (green_context)
        *green_context = NULL;
    return PTSZ(cuStreamGetCtx)(stream, context ? context : &unwanted);
}
