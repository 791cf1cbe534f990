/* Making streams and events, and the calls on events that take no stream. */
#include "standin/calls.h"

enum { NO_TIMING = 2, INTERPROCESS = 4, EVENT_FLAGS = 7 };

GS_API int cudaStreamCreateWithFlags(gsim_stream **stream, unsigned flags) {
    RT_NEED(stream);
    RT_TRY(rt_enter());
    return rt_result(gsim_stream_create(gsim_process_device(), stream, flags));
}

/* A priority out of the device's range becomes the nearest in it. */
GS_API int cudaStreamCreateWithPriority(gsim_stream **stream, unsigned flags, int priority) {
    (void)priority;
    return cudaStreamCreateWithFlags(stream, flags);
}

GS_API int cudaStreamCreate(gsim_stream **stream) {
    return cudaStreamCreateWithFlags(stream, 0);
}

GS_API int cudaStreamDestroy(gsim_stream *stream) {
    RT_TRY(rt_enter());
    return rt_result(gsim_stream_destroy(gsim_process_device(), stream));
}

GS_API int cudaEventCreateWithFlags(gsim_event **event, unsigned flags) {
    RT_NEED(event && !(flags & ~EVENT_FLAGS));
    RT_TRY(rt_enter());
    if (flags & INTERPROCESS)
        return rt_result(rt_refuse(GSIM_NOT_SUPPORTED,
                                   "cudaEventInterprocess is not supported by the simulator"));
    return rt_result(gsim_event_create(gsim_process_device(), event, !(flags & NO_TIMING)));
}

GS_API int cudaEventCreate(gsim_event **event) {
    return cudaEventCreateWithFlags(event, 0);
}

GS_API int cudaEventDestroy(gsim_event *event) {
    RT_TRY(rt_enter());
    return rt_result(gsim_event_destroy(gsim_process_device(), event));
}

GS_API int cudaEventQuery(gsim_event *event) {
    RT_TRY(rt_enter());
    return rt_result(gsim_event_query(gsim_process_device(), event));
}

GS_API int cudaEventSynchronize(gsim_event *event) {
    RT_TRY(rt_enter());
    return rt_result(gsim_event_synchronize(gsim_process_device(), event));
}

GS_API int cudaEventElapsedTime(float *milliseconds, gsim_event *first, gsim_event *last) {
    RT_NEED(milliseconds);
    RT_TRY(rt_enter());
    return rt_result(gsim_event_elapsed(gsim_process_device(), first, last, milliseconds));
}
