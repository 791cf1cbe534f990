/* Events, which mark a point in a stream's work so that the host or another stream can wait for
 * it. */
#include "api/internal.h"

#include <stdlib.h>

struct gs_event {
    gs_device *device;
    void *native;
};

static gs_status record(gs_stream *stream, gs_event **event) {
    GS_NEED(event);
    GS_TRY(gs_stream_check_live(stream));
    if (*event && (*event)->device != stream->device)
        return gs_fail(GS_ERROR_INVALID, "the event belongs to %s and the stream is on %s",
                       (*event)->device->info.name, stream->device->info.name);
    gs_event *target = *event ? *event : calloc(1, sizeof *target);
    if (!target)
        return gs_fail_memory();
    target->device = stream->device;
    gs_status status = stream->device->backend->event_record(stream, &target->native);
    if (status == GS_OK)
        *event = target;
    else if (!*event)
        gs_event_release(target);
    return status;
}

gs_status gs_event_record(gs_stream *stream, gs_event **event) {
    return GS_PUBLIC(record(stream, event));
}

void gs_event_release(gs_event *event) {
    if (event && event->native)
        event->device->backend->event_destroy(event->device, event->native);
    free(event);
}

static gs_status wait_or_query(const gs_event *event, bool block, int *reached) {
    GS_NEED(event);
    GS_NEED(reached);
    return event->device->backend->event_wait(event->device, event->native, block, reached);
}

gs_status gs_event_wait(const gs_event *event) {
    return GS_PUBLIC(wait_or_query(event, true, &(int){0}));
}

gs_status gs_event_query(const gs_event *event, int *reached) {
    return GS_PUBLIC(wait_or_query(event, false, reached));
}

static gs_status wait_in_stream(gs_stream *stream, const gs_event *event) {
    GS_TRY(gs_stream_check_live(stream));
    GS_NEED(event);
    /* A back end does not know another's events, so the host has to do the waiting. */
    if (stream->device->backend != event->device->backend)
        return gs_event_wait(event);
    return stream->device->backend->stream_follow(stream, event->native);
}

gs_status gs_stream_wait_event(gs_stream *stream, const gs_event *event) {
    return GS_PUBLIC(wait_in_stream(stream, event));
}

static gs_status elapsed(const gs_event *start, const gs_event *end, double *seconds) {
    GS_NEED(seconds);
    GS_TRY(gs_event_wait(start));
    GS_TRY(gs_event_wait(end));
    if (start->device != end->device)
        return gs_fail(GS_ERROR_INVALID, "one event belongs to %s and the other to %s",
                       start->device->info.name, end->device->info.name);
    return start->device->backend->event_elapsed(start->device, start->native, end->native,
                                                 seconds);
}

gs_status gs_event_elapsed(const gs_event *start, const gs_event *end, double *seconds) {
    return GS_PUBLIC(elapsed(start, end, seconds));
}
