#include "sim/host/queue.h"

#include <search.h>
#include <stdlib.h>

struct gsim_event {
    int references; /* the user's, and one for each record that is still queued */
    bool is_timed;
    gsim_stream *stream; /* of the latest record, which is its op number `count` */
    uint64_t count;
    double time;
    sim_refusals refusals;
    unsigned failed_timings; /* since the latest record */
};

static void *handles;

static int check(const gsim_event *event) {
    if (tfind(event, &handles, sim_by_address))
        return GSIM_OK;
    gs_error_set("%p is no event, or was destroyed", (const void *)event);
    return sim_with_help(GSIM_INVALID_HANDLE,
                         "use an event only between cudaEventCreate and cudaEventDestroy. "
                         "cudaDeviceReset destroys every event too");
}

static void release(gsim_event *event) {
    if (--event->references)
        return;
    if (event->stream)
        sim_stream_release(event->stream);
    sim_discard_handle(event);
}

static void release_handle(void *event) {
    release(event);
}

void sim_destroy_events(void) {
    tdestroy(handles, release_handle);
    handles = NULL;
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
    event->stream = stream;
    event->count = stream->submitted;
    event->failed_timings = 0;
    return GSIM_OK;
}

int gsim_event_record(gsim_event *event, gsim_stream *stream) {
    sim_lock();
    int result = record(event, stream);
    sim_unlock();
    return result;
}

/* An event that was never recorded stands for no work. */
static int follow(gsim_stream *stream, const gsim_event *event) {
    SIM_TRY(check(event));
    if (!event->stream)
        return GSIM_OK;
    if (stream == sim_the_device.default_stream)
        SIM_TRY(sim_follow_implicitly(stream));
    return sim_follow(stream, event->stream, event->count);
}

int gsim_stream_follow(gsim_stream *stream, gsim_event *event) {
    sim_lock();
    int result = follow(stream, event);
    sim_unlock();
    return result;
}

static bool is_unready(gsim_event *event) {
    return sim_is_unready(event->stream, event->count, &event->refusals);
}

static int await(gsim_event *event) {
    event->refusals = (sim_refusals){0};
    return sim_await(event->stream, event->count);
}

static int wait_for(gsim_event *event, bool block) {
    SIM_TRY(check(event));
    if (!event->stream)
        return GSIM_OK;
    if (!block && is_unready(event))
        return sim_fail(GSIM_NOT_READY, "the event has not been reached");
    return await(event);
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
    if (!first->stream || !last->stream || !first->is_timed || !last->is_timed) {
        gs_error_set("both events must have been recorded, with timing on");
        return sim_with_help(GSIM_INVALID_HANDLE,
                             "call cudaEventRecord on both, and create them without "
                             "cudaEventDisableTiming");
    }
    bool is_first_unready = is_unready(first);
    bool is_last_unready = is_unready(last);
    if (is_first_unready || is_last_unready) {
        last->failed_timings++;
        gs_error_set("the %s event may not have been reached yet",
                     is_last_unready ? "second" : "first");
        return sim_with_help(GSIM_NOT_READY, "wait for that event with cudaEventSynchronize first");
    }
    sim_host_stack stack;
    if (last->failed_timings)
        SIM_ANNOUNCE(polled, last->failed_timings, sim_capture_host(&stack));
    last->failed_timings = 0;
    SIM_TRY(await(first));
    SIM_TRY(await(last));
    *milliseconds = (float)((last->time - first->time) * 1e3);
    return GSIM_OK;
}

int gsim_event_elapsed(gsim_event *first, gsim_event *last, float *milliseconds) {
    sim_lock();
    int result = measure(first, last, milliseconds);
    sim_unlock();
    return result;
}
