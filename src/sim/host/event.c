#include "sim/host/queue.h"

#include <search.h>
#include <stdlib.h>

struct gsim_event {
    int references; /* the user's, and one for each record that is still queued */
    bool is_timed;
    gsim_stream *stream; /* of the latest record, which is its op number `count` */
    uint64_t count;
    double time;
};

static void *handles;

static int check(const gsim_event *event) {
    return tfind(event, &handles, sim_by_address)
               ? GSIM_OK
               : sim_fail(GSIM_INVALID_HANDLE, "%p is no event, or was destroyed",
                          (const void *)event);
}

static void release(gsim_event *event) {
    if (--event->references)
        return;
    if (event->stream)
        sim_stream_release(event->stream);
    free(event);
}

void sim_event_reach(gsim_event *event) {
    event->time = gs_now();
    release(event);
}

int gsim_event_create(gsim_event **event, bool is_timed) {
    gsim_event *made = malloc(sizeof *made);
    sim_lock();
    bool is_listed = made && tsearch(made, &handles, sim_by_address);
    sim_unlock();
    if (!is_listed) {
        free(made);
        return sim_fail_memory();
    }
    *made = (gsim_event){1, is_timed};
    *event = made;
    return GSIM_OK;
}

int gsim_event_destroy(gsim_event *event) {
    sim_lock();
    int result = check(event);
    if (!result) {
        tdelete(event, &handles, sim_by_address);
        release(event);
    }
    sim_unlock();
    return result;
}

static int record(gsim_event *event, gsim_stream *stream) {
    SIM_TRY(check(event));
    sim_op *op = sim_op_make(SIM_MARK);
    if (!op)
        return sim_fail_memory();
    op->event = event;
    event->references++;
    SIM_TRY(sim_enqueue(stream, op));
    stream->references++;
    if (event->stream)
        sim_stream_release(event->stream);
    event->stream = stream, event->count = stream->submitted;
    return GSIM_OK;
}

int gsim_event_record(gsim_event *event, gsim_stream *stream) {
    sim_lock();
    int result = record(event, stream);
    sim_unlock();
    return result;
}

int gsim_stream_follow(gsim_stream *stream, gsim_event *event) {
    sim_lock();
    int result = check(event);
    if (!result && event->stream)
        result = sim_follow(stream, event->stream, event->count);
    sim_unlock();
    return result;
}

static int wait_for(gsim_event *event, bool block) {
    SIM_TRY(check(event));
    if (!event->stream)
        return GSIM_OK;
    if (!block && event->stream->completed < event->count)
        return sim_fail(GSIM_NOT_READY, "the event has not been reached");
    return sim_await(event->stream, event->count);
}

int gsim_event_wait(gsim_event *event, bool block) {
    sim_lock();
    int result = wait_for(event, block);
    sim_unlock();
    return result;
}

static int measure(gsim_event *first, gsim_event *last, float *milliseconds) {
    SIM_TRY(check(first));
    SIM_TRY(check(last));
    if (!first->stream || !last->stream || !first->is_timed || !last->is_timed)
        return sim_fail(GSIM_INVALID_HANDLE, "both events must have been recorded, with timing on");
    SIM_TRY(wait_for(first, false));
    SIM_TRY(wait_for(last, false));
    *milliseconds = (float)((last->time - first->time) * 1e3);
    return GSIM_OK;
}

int gsim_event_elapsed(gsim_event *first, gsim_event *last, float *milliseconds) {
    sim_lock();
    int result = measure(first, last, milliseconds);
    sim_unlock();
    return result;
}
