/* Plans. While a stream is recording, gs_call_finish keeps each prepared call in the plan instead
 * of running it. So all that is left here is to run that list of calls, and to change its
 * scalars. */
#include "api/plan_draws.h"

#include <stdlib.h>
#include <string.h>

static gs_status begin(gs_stream *stream) {
    GS_NEED(stream);
    if (stream->recording)
        return gs_fail(GS_ERROR_INVALID, "the stream is already recording a plan");
    stream->recording = calloc(1, sizeof *stream->recording);
    if (!stream->recording)
        return gs_fail_memory();
    stream->recording->stream = gs_stream_retain(stream);
    return GS_OK;
}

gs_status gs_plan_begin(gs_stream *stream) {
    return GS_PUBLIC(begin(stream));
}

static gs_status end(gs_stream *stream, gs_plan **plan) {
    GS_NEED(plan);
    *plan = NULL;
    GS_NEED(stream);
    if (!stream->recording)
        return gs_fail(GS_ERROR_INVALID, "the stream is not recording; call gs_plan_begin first");
    *plan = stream->recording;
    stream->recording = NULL;
    gs_draws_prepare(*plan);
    return GS_OK;
}

gs_status gs_plan_end(gs_stream *stream, gs_plan **plan) {
    return GS_PUBLIC(end(stream, plan));
}

void gs_plan_release(gs_plan *plan) {
    if (!plan)
        return;
    gs_call *call = plan->first;
    while (call) {
        gs_call *next = call->next; /* the call lives in its own arena */
        gs_call_free(call);
        call = next;
    }
    gs_stream_drop(plan->stream);
    free(plan);
}

static gs_status run(gs_stream *stream, gs_plan *plan) {
    GS_NEED(stream);
    GS_NEED(plan);
    if (stream->recording)
        return gs_fail(GS_ERROR_INVALID, "a plan cannot run on a stream that is recording one");
    if (stream->device != plan->stream->device)
        return gs_fail(GS_ERROR_INVALID, "the plan is for %s and the stream is on %s",
                       plan->stream->device->info.name, stream->device->info.name);
    GS_TRY(gs_draws_advance(plan));
    for (const gs_call *call = plan->first; call; call = call->next)
        GS_TRY(gs_call_run(call, stream));
    return GS_OK;
}

gs_status gs_plan_run(gs_stream *stream, gs_plan *plan) {
    return GS_PUBLIC(run(stream, plan));
}

/* Checks the value against every slot of its name. With `commit`, also stores it in them. */
static gs_status store_all(const gs_plan *plan, const gs_arg *value, bool commit, bool *found) {
    *found = false;
    for (const gs_call *call = plan->first; call; call = call->next) {
        for (const gs_slot *slot = call->slots; slot; slot = slot->next) {
            if (strcmp(slot->name, value->name) != 0)
                continue;
            GS_TRY(gs_slot_store(slot, value, commit));
            *found = true;
        }
    }
    return GS_OK;
}

static gs_status set(gs_plan *plan, gs_arg value) {
    bool found;
    GS_NEED(plan);
    GS_NEED(value.name);
    /* Check all the slots before changing any. */
    GS_TRY(store_all(plan, &value, false, &found));
    if (found)
        return store_all(plan, &value, true, &found);
    if (gs_draws_take(plan, value.name))
        return gs_draws_set(plan, &value);
    return gs_fail(GS_ERROR_INVALID, "the plan has no scalar '%s'", value.name);
}

gs_status gs_plan_set(gs_plan *plan, gs_arg value) {
    return GS_PUBLIC(set(plan, value));
}
