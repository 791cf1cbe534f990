/* What a program may not do while a stream is being captured. Such a call fails, and invalidates
 * the capture. The capture's streams then refuse all work until it is ended. */
#include "driver/capture_internal.h"

int drv_invalidate(drv_capture *capture, int code, const char *misuse) {
    if (!capture->misuse)
        capture->misuse = misuse;
    return drv_fail(code, "%s", misuse);
}

int drv_check_valid(const drv_capture *capture) {
    if (capture->misuse)
        return drv_fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
                        "an earlier call has invalidated the capture: %s", capture->misuse);
    return CUDA_SUCCESS;
}

static bool has_blocking_member(const drv_capture *capture) {
    for (const drv_member *member = &capture->origin; member; member = member->next)
        if (!(member->stream.flags & CUDA_STREAM_NON_BLOCKING))
            return true;
    return false;
}

int drv_check_legacy_use(bool invalidates) {
    static const char misuse[] =
        "the legacy default stream cannot be used while a blocking stream is being captured";
    int code = CUDA_SUCCESS;
    for (drv_capture *capture = drv_captures; capture; capture = capture->next) {
        if (!has_blocking_member(capture))
            continue;
        code = drv_fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "%s", misuse);
        if (invalidates)
            drv_invalidate(capture, code, misuse);
    }
    return code;
}

/* Sets *is_captured, or if that is NULL, fails for a stream that is being captured. */
static int find_stream(const drv_context *context, const void *stream, gsim_stream **found,
                       bool *is_captured) {
    DRV_TRY(drv_find_stream(context, stream, found));
    if (!drv_captures)
        return CUDA_SUCCESS;
    DRV_HOLD_GRAPHS();
    const drv_member *member = drv_member_of(*found);
    if (!member)
        return drv_is_legacy(stream) ? drv_check_legacy_use(true) : CUDA_SUCCESS;
    if (!is_captured)
        return drv_invalidate(member->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                              "a stream that is being captured was given a call that no graph can "
                              "hold, such as a wait of the host's");
    *is_captured = true;
    return drv_check_valid(member->capture);
}

int drv_find_work_stream(const drv_context *context, const void *stream, gsim_stream **found,
                         bool *is_captured) {
    *is_captured = false;
    return find_stream(context, stream, found, is_captured);
}

int drv_find_uncaptured_stream(const drv_context *context, const void *stream,
                               gsim_stream **found) {
    return find_stream(context, stream, found, NULL);
}

static bool forbids_unsafe_calls(const drv_capture *capture) {
    if (pthread_equal(capture->thread, pthread_self()))
        return capture->mode != CUDA_STREAM_CAPTURE_MODE_RELAXED;
    return capture->mode == CUDA_STREAM_CAPTURE_MODE_GLOBAL &&
           drv_thread_capture_mode == CUDA_STREAM_CAPTURE_MODE_GLOBAL;
}

int drv_check_unsafe_call(void) {
    if (!drv_captures || drv_thread_capture_mode == CUDA_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_SUCCESS;
    DRV_HOLD_GRAPHS();
    int code = CUDA_SUCCESS;
    for (drv_capture *capture = drv_captures; capture; capture = capture->next)
        if (forbids_unsafe_calls(capture))
            code = drv_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                                  "only a relaxed capture allows calls that allocate, free, "
                                  "instantiate or wait, since the graph will not repeat them");
    return code;
}

int drv_check_nothing_captured(void) {
    if (!drv_captures)
        return CUDA_SUCCESS;
    DRV_HOLD_GRAPHS();
    int code = CUDA_SUCCESS;
    for (drv_capture *capture = drv_captures; capture; capture = capture->next)
        code = drv_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                              "the host cannot wait for the device while a stream is being "
                              "captured");
    return code;
}

int drv_check_uncaptured_event(const drv_context *context, const gsim_event *event,
                               bool invalidates) {
    static const char misuse[] =
        "the host cannot ask about an event that was recorded in a capture";
    gsim_captured_record record;
    if (!drv_has_captured_events)
        return CUDA_SUCCESS;
    DRV_TRY(gsim_event_captured(drv_simulated(context), event, &record));
    if (!record.capture)
        return CUDA_SUCCESS;
    DRV_HOLD_GRAPHS();
    drv_capture *capture = drv_capture_numbered(record.capture);
    if (capture && invalidates)
        return drv_invalidate(capture, CUDA_ERROR_CAPTURED_EVENT, misuse);
    if (capture)
        return drv_fail(CUDA_ERROR_CAPTURED_EVENT, "%s", misuse);
    return drv_fail(
        CUDA_ERROR_INVALID_VALUE,
        "the event was last recorded in a capture, where it only made an edge. For a "
        "graph to record it, use cudaEventRecordWithFlags with cudaEventRecordExternal");
}
