/* Streams, events and plans. Python holds each in a capsule that is named after its C type, and
 * whose destructor releases it. Releasing a stream or a plan may wait for the device, so it is done
 * without the GIL. */
#include "core.h"

static void release_stream(PyObject *capsule) {
    gs_stream *stream = PyCapsule_GetPointer(capsule, "gs_stream");
    PyThreadState *thread = PyEval_SaveThread();
    gs_stream_release(stream);
    PyEval_RestoreThread(thread);
}

/* Makes the tuple (capsule, device name, cudaStream_t), which takes over the stream. */
static PyObject *from_stream(gs_stream *stream) {
    return Py_BuildValue("NsN", PyCapsule_New(stream, "gs_stream", release_stream),
                         gs_stream_device(stream), PyLong_FromVoidPtr(gs_stream_native(stream)));
}

FUNCTION(stream_create) {
    gs_stream *stream;
    const char *device;
    gs_stream_options options = {.size = sizeof options};
    PARSE("zi", &device, &options.cpu_threads);
    return UNLOCKED(gs_stream_create(&stream, device, &options)) ? from_stream(stream) : NULL;
}

FUNCTION(stream_wrap) {
    gs_stream *stream;
    const char *device;
    void *native;
    PARSE("zO&", &device, to_address, &native);
    return UNLOCKED(gs_stream_wrap(&stream, device, native)) ? from_stream(stream) : NULL;
}

FUNCTION(stream_wait) {
    gs_stream *stream;
    PARSE("O&", to_stream, &stream);
    return RUN(gs_stream_wait(stream));
}

/* Makes the work that is queued on `later` from now on wait for the work already queued on
 * `earlier`. */
static gs_status follow(gs_stream *later, gs_stream *earlier) {
    gs_event *event = NULL;
    gs_status status = gs_event_record(earlier, &event);
    if (status == GS_OK)
        status = gs_stream_wait_event(later, event);
    gs_event_release(event);
    return status;
}

FUNCTION(stream_follow) {
    gs_stream *later, *earlier;
    PARSE("O&O&", to_stream, &later, to_stream, &earlier);
    return RUN(follow(later, earlier));
}

FUNCTION(memory_query) {
    gs_stream *stream;
    uint64_t now, peak;
    PARSE("O&", to_stream, &stream);
    return succeeded(gs_memory_query(stream, &now, &peak)) ? Py_BuildValue("KK", now, peak) : NULL;
}

FUNCTION(memory_trim) {
    gs_stream *stream;
    PARSE("O&", to_stream, &stream);
    return RUN(gs_memory_trim(stream));
}

/* ---- Events */

static int to_event(PyObject *capsule, gs_event **event) {
    *event = PyCapsule_GetPointer(capsule, "gs_event");
    return *event != NULL;
}

static void release_event(PyObject *capsule) {
    gs_event_release(PyCapsule_GetPointer(capsule, "gs_event"));
}

FUNCTION(event_record) {
    gs_stream *stream;
    gs_event *event = NULL;
    PARSE("O&", to_stream, &stream);
    if (!UNLOCKED(gs_event_record(stream, &event)))
        return NULL;
    return PyCapsule_New(event, "gs_event", release_event);
}

FUNCTION(stream_wait_event) {
    gs_stream *stream;
    gs_event *event;
    PARSE("O&O&", to_stream, &stream, to_event, &event);
    return RUN(gs_stream_wait_event(stream, event));
}

FUNCTION(event_wait) {
    gs_event *event;
    PARSE("O&", to_event, &event);
    return RUN(gs_event_wait(event));
}

FUNCTION(event_query) {
    gs_event *event;
    int reached;
    PARSE("O&", to_event, &event);
    return UNLOCKED(gs_event_query(event, &reached)) ? PyBool_FromLong(reached) : NULL;
}

FUNCTION(event_elapsed) {
    gs_event *start, *end;
    double seconds;
    PARSE("O&O&", to_event, &start, to_event, &end);
    return UNLOCKED(gs_event_elapsed(start, end, &seconds)) ? PyFloat_FromDouble(seconds) : NULL;
}

/* ---- Plans */

static int to_plan(PyObject *capsule, gs_plan **plan) {
    *plan = PyCapsule_GetPointer(capsule, "gs_plan");
    return *plan != NULL;
}

static void release_plan(PyObject *capsule) {
    gs_plan *plan = PyCapsule_GetPointer(capsule, "gs_plan");
    PyThreadState *thread = PyEval_SaveThread();
    gs_plan_release(plan);
    PyEval_RestoreThread(thread);
}

FUNCTION(plan_begin) {
    gs_stream *stream;
    PARSE("O&", to_stream, &stream);
    return RUN(gs_plan_begin(stream));
}

FUNCTION(plan_end) {
    gs_stream *stream;
    gs_plan *plan;
    PARSE("O&", to_stream, &stream);
    if (!succeeded(gs_plan_end(stream, &plan)))
        return NULL;
    return PyCapsule_New(plan, "gs_plan", release_plan);
}

static gs_status set_and_run(gs_stream *stream, gs_plan *plan, const arguments *scalars) {
    gs_status status = GS_OK;
    for (size_t k = 0; status == GS_OK && k < scalars->count; k++)
        status = gs_plan_set(plan, scalars->each[k]);
    return status ? status : gs_plan_run(stream, plan);
}

FUNCTION(plan_run) {
    gs_stream *stream;
    gs_plan *plan;
    arguments scalars;
    PARSE("O&O&O&", to_stream, &stream, to_plan, &plan, to_arguments, &scalars);
    return RUN(set_and_run(stream, plan, &scalars));
}

PyMethodDef stream_functions[] = {
    ENTRY(stream_create), ENTRY(stream_wrap),       ENTRY(stream_wait),
    ENTRY(stream_follow), ENTRY(stream_wait_event), ENTRY(memory_query),
    ENTRY(memory_trim),   ENTRY(event_record),      ENTRY(event_wait),
    ENTRY(event_query),   ENTRY(event_elapsed),     ENTRY(plan_begin),
    ENTRY(plan_end),      ENTRY(plan_run),          {0}};
