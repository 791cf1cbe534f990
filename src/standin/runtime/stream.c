/* Creating and destroying streams and events, and the calls on events that take no stream. */
#include "standin/runtime/runtime.h"

GS_API int cudaStreamCreateWithFlags(gsim_stream **stream, unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_create(rt_context(), stream, flags));
}

GS_API int cudaStreamCreateWithPriority(gsim_stream **stream, unsigned flags, int priority) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_create_with_priority(rt_context(), stream, flags, priority));
}

GS_API int cudaStreamCreate(gsim_stream **stream) {
    return cudaStreamCreateWithFlags(stream, 0);
}

GS_API int cudaStreamDestroy(gsim_stream *stream) {
    RT_TRY(rt_enter());
    return rt_result(drv_stream_destroy(rt_context(), stream));
}

GS_API int cudaEventCreateWithFlags(gsim_event **event, unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_event_create(rt_context(), event, flags));
}

GS_API int cudaEventCreate(gsim_event **event) {
    return cudaEventCreateWithFlags(event, 0);
}

GS_API int cudaEventDestroy(gsim_event *event) {
    RT_TRY(rt_enter());
    return rt_result(drv_event_destroy(rt_context(), event));
}

GS_API int cudaEventQuery(gsim_event *event) {
    RT_TRY(rt_enter());
    return rt_result(drv_event_query(rt_context(), event));
}

GS_API int cudaEventSynchronize(gsim_event *event) {
    RT_TRY(rt_enter());
    return rt_result(drv_event_synchronize(rt_context(), event));
}

GS_API int cudaEventElapsedTime(float *milliseconds, gsim_event *first, gsim_event *last) {
    RT_TRY(rt_enter());
    return rt_result(drv_event_elapsed(rt_context(), milliseconds, first, last));
}
