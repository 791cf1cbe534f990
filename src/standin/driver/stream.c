/* Creating and destroying streams and events, and the calls on events that take no stream. */
#include "standin/driver/driver.h"

GS_API int cuStreamCreate(gsim_stream **stream, unsigned flags) {
    CU_TRY(cu_enter());
    return drv_report(drv_stream_create(cu_context(), stream, flags));
}

GS_API int cuStreamCreateWithPriority(gsim_stream **stream, unsigned flags, int priority) {
    CU_TRY(cu_enter());
    return drv_report(drv_stream_create_with_priority(cu_context(), stream, flags, priority));
}

GS_API int cuStreamDestroy_v2(gsim_stream *stream) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_stream_destroy(cu_context(), stream));
}
CU_ALSO_WITHOUT_V2(cuStreamDestroy);

GS_API int cuEventCreate(gsim_event **event, unsigned flags) {
    CU_TRY(cu_enter());
    return drv_report(drv_event_create(cu_context(), event, flags));
}

GS_API int cuEventDestroy_v2(gsim_event *event) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_event_destroy(cu_context(), event));
}
CU_ALSO_WITHOUT_V2(cuEventDestroy);

GS_API int cuEventQuery(gsim_event *event) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_event_query(cu_context(), event));
}

GS_API int cuEventSynchronize(gsim_event *event) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_event_synchronize(cu_context(), event));
}

GS_API int cuEventElapsedTime_v2(float *milliseconds, gsim_event *first, gsim_event *last) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_event_elapsed(cu_context(), milliseconds, first, last));
}
CU_ALSO_WITHOUT_V2(cuEventElapsedTime);
