/* Prepares, runs and records calls. call.h describes the life of a call. */
#include "core/call.h"

#include "core/outcome.h"

/* A reference that a call holds. */
struct gs_held {
    void (*release)(void *);
    void *object;
    struct gs_held *next;
};

static void release_buffer(void *buffer) {
    gs_buffer_release(buffer);
}

static void release_struct(void *type) {
    gs_struct_release(type);
}

void *gs_call_task(gs_call *call, size_t size, gs_status (*run)(const gs_task *, gs_stream *)) {
    gs_task *task = gs_arena_alloc(&call->arena, size);
    if (gs_arena_status(&call->arena) != GS_OK)
        return NULL;
    task->run = run;
    if (call->last)
        call->last->next = task;
    else
        call->first = task;
    call->last = task;
    return task;
}

gs_status gs_call_hold(gs_call *call, void (*release)(void *), void *object) {
    struct gs_held *held = gs_arena_alloc(&call->arena, sizeof *held);
    if (!held) {
        release(object);
        return gs_fail_memory();
    }
    *held = (struct gs_held){.release = release, .object = object, .next = call->held};
    call->held = held;
    return GS_OK;
}

/* Fails with advice on the copy that would bring the array to `device`. */
static gs_status fail_unreachable(const gs_buffer *buffer, const gs_device *device,
                                  const char *name) {
    const gs_device *home = buffer->home->device;
    const char *way = "on the GPU's stream";
    if (!home->is_host && !device->is_host)
        way = buffer->memory == GS_MEMORY_DEVICE ? "by way of the cpu" : "on this stream";
    return gs_fail(GS_ERROR_INVALID, "%s is on %s and the stream is on %s; move it with gs_copy %s",
                   name, home->info.name, device->info.name, way);
}

gs_status gs_call_use(gs_call *call, const gs_array *array, const char *name) {
    if (!call->stream)
        return gs_fail(GS_ERROR_INVALID, "stream is NULL");
    if (!array)
        return gs_fail(GS_ERROR_INVALID, "%s is NULL", name);
    if (!array->buffer)
        return GS_OK;
    if (!gs_buffer_reachable(array->buffer, call->stream))
        return fail_unreachable(array->buffer, call->stream->device, name);
    GS_TRY(gs_buffer_use(array->buffer, call->stream));
    return gs_call_hold(call, release_buffer, gs_buffer_retain(array->buffer));
}

gs_status gs_call_scratch(gs_call *call, int64_t bytes, char **data) {
    gs_buffer *buffer;
    GS_TRY(gs_buffer_create(call->stream, GS_MEMORY_DEVICE, (size_t)bytes, &buffer));
    *data = buffer->data;
    return gs_call_hold(call, release_buffer, buffer);
}

gs_status gs_call_temporary(gs_call *call, gs_type type, const gs_shape *shape, gs_array *array) {
    gs_shape checked;
    GS_TRY(gs_shape_make(&checked, shape->ndim, shape->extent, gs_type_size(type)));
    *array = gs_array_packed(NULL, type, &checked);
    return gs_call_scratch(call, gs_array_bytes(array), &array->data);
}

gs_status gs_call_scalar(gs_call *call, gs_slot slot, const gs_arg *arg) {
    GS_TRY(gs_slot_store(&slot, arg, true));
    if (!call->stream->recording || !arg->name)
        return GS_OK;
    gs_slot *kept = gs_arena_alloc(&call->arena, sizeof *kept);
    if (!kept)
        return gs_fail_memory();
    slot.name = gs_format(&call->arena, "%s", arg->name);
    slot.next = call->slots;
    *kept = slot;
    call->slots = kept;
    return gs_call_hold(call, release_struct, (void *)gs_struct_retain(slot.type.record));
}

gs_status gs_call_run(const gs_call *call, gs_stream *stream) {
    /* Preparation ordered the buffers only with the stream that recorded the call. */
    if (stream != call->stream)
        for (const struct gs_held *held = call->held; held; held = held->next)
            if (held->release == release_buffer)
                GS_TRY(gs_buffer_use(held->object, stream));
    if (call->outcome)
        GS_TRY(gs_outcome_expect(stream, call->outcome));
    for (const gs_task *task = call->first; task; task = task->next)
        GS_TRY(task->run(task, stream));
    return stream->device->is_host ? gs_stream_finish(stream) : GS_OK;
}

void gs_call_free(gs_call *call) {
    for (const struct gs_held *held = call->held; held; held = held->next)
        held->release(held->object);
    gs_arena_free(&call->arena);
}

/* Moves the call, with its arena and references, to the end of the plan being recorded. */
static gs_status record(gs_call *call) {
    gs_call *kept = gs_arena_alloc(&call->arena, sizeof *kept);
    if (!kept)
        return gs_fail_memory();
    gs_plan *plan = call->stream->recording;
    *kept = *call;
    if (plan->last)
        plan->last->next = kept;
    else
        plan->first = kept;
    plan->last = kept;
    *call = (gs_call){0};
    return GS_OK;
}

static gs_status submit(gs_call *call) {
    GS_TRY(gs_arena_status(&call->arena));
    if (call->stream->recording && !call->blocks)
        return record(call);
    GS_TRY(gs_stream_check_live(call->stream));
    GS_TRY(gs_call_run(call, call->stream));
    if (!call->blocks)
        return GS_OK;
    const gs_status status = gs_stream_finish(call->stream);
    /* If a destination was too short, the answer says how long it must be. */
    if (call->answer.to && (status == GS_OK || status == GS_ERROR_SHAPE))
        *call->answer.to = *call->answer.from;
    return status;
}

gs_status gs_call_finish(gs_call *call, gs_status status) {
    if (status == GS_OK)
        status = submit(call);
    gs_call_free(call);
    return status;
}
