/* Events. The simulator checks their handles, so little is left to do here but check flags. */
#include "driver/capture.h"
#include "driver/internal.h"

enum {
    EVENT_FLAGS = CUDA_EVENT_BLOCKING_SYNC | CUDA_EVENT_DISABLE_TIMING | CUDA_EVENT_INTERPROCESS
};

int drv_event_create(const drv_context *context, gsim_event **event, unsigned flags) {
    DRV_NEED(event && !(flags & ~(unsigned)EVENT_FLAGS));
    if (flags & CUDA_EVENT_INTERPROCESS)
        return drv_refuse(CUDA_ERROR_NOT_SUPPORTED,
                          "cudaEventInterprocess is not supported by the simulator");
    const bool is_timed = !(flags & CUDA_EVENT_DISABLE_TIMING);
    return gsim_event_create(drv_simulated(context), event, is_timed);
}

int drv_event_destroy(const drv_context *context, gsim_event *event) {
    return gsim_event_destroy(drv_simulated(context), event);
}

int drv_event_record(const drv_context *context, const void *stream, gsim_event *event,
                     unsigned flags) {
    gsim_stream *found;
    bool is_captured;
    DRV_NEED(flags == 0 || flags == CUDA_EVENT_RECORD_EXTERNAL);
    if (flags == CUDA_EVENT_RECORD_EXTERNAL)
        return drv_capture_external(context, stream, CUDA_GRAPH_NODE_TYPE_EVENT_RECORD, event);
    DRV_TRY(drv_find_work_stream(context, stream, &found, &is_captured));
    return is_captured ? drv_capture_record(found, event) : gsim_event_record(event, found);
}

int drv_event_synchronize(const drv_context *context, gsim_event *event) {
    DRV_TRY(drv_check_uncaptured_event(context, event, true));
    DRV_TRY(drv_check_unsafe_call());
    return gsim_event_synchronize(drv_simulated(context), event);
}

int drv_event_query(const drv_context *context, gsim_event *event) {
    DRV_TRY(drv_check_uncaptured_event(context, event, true));
    DRV_TRY(drv_check_unsafe_call());
    return gsim_event_query(drv_simulated(context), event);
}

int drv_event_elapsed(const drv_context *context, float *milliseconds, gsim_event *first,
                      gsim_event *last) {
    DRV_NEED(milliseconds);
    DRV_TRY(drv_check_uncaptured_event(context, first, false));
    DRV_TRY(drv_check_uncaptured_event(context, last, false));
    return gsim_event_elapsed(drv_simulated(context), first, last, milliseconds);
}
