/* One public call: first prepared as a list of tasks, then run, or kept in a plan. Since all
 * checks, compilation and allocation come first, a call that fails in them has changed nothing. */
#ifndef GS_CORE_CALL_H
#define GS_CORE_CALL_H

#include "core/scalar.h"
#include "core/stream.h"

/* A back end embeds this at the start of its own tasks. */
typedef struct gs_task {
    gs_status (*run)(const struct gs_task *task, gs_stream *stream);
    struct gs_task *next;
} gs_task;

/* Starts as {stream}, and is passed to gs_call_finish whatever happens. */
typedef struct gs_call {
    gs_stream *stream;
    gs_arena arena;
    gs_task *first, *last;
    struct gs_held *held;
    gs_slot *slots;
    struct gs_plan_draw *draw;   /* or NULL; see api/plan_draws.h */
    struct gs_outcome **outcome; /* or NULL; see core/outcome.h */
    bool blocks;                 /* waits for the stream at the end, so it cannot be recorded */
    struct gs_call *next;        /* in a plan */
} gs_call;

struct gs_plan {
    gs_stream *stream;
    gs_call *first, *last;
    struct gs_plan_draw *draws;
};

/* Appends a zeroed task of `size` bytes; NULL, with the message set, if memory has run out. */
void *gs_call_task(gs_call *call, size_t size, gs_status (*run)(const gs_task *, gs_stream *));

/* Takes over a reference, even on failure, until the call or its plan is over. */
gs_status gs_call_hold(gs_call *call, void (*release)(void *), void *object);

/* Checks that the stream can reach the array, and keeps its memory alive. */
gs_status gs_call_use(gs_call *call, const gs_array *array, const char *name);

/* Device memory for as long as the call or its plan lasts. */
gs_status gs_call_scratch(gs_call *call, int64_t bytes, char **data);
gs_status gs_call_temporary(gs_call *call, gs_type type, const gs_shape *shape, gs_array *array);

/* Stores a scalar argument in a slot, and remembers the slot for gs_plan_set. */
gs_status gs_call_scalar(gs_call *call, gs_slot slot, const gs_arg *arg);

/* If `status` is GS_OK, runs or records the call. Returns the first failure. */
gs_status gs_call_finish(gs_call *call, gs_status status);

/* For plans. */
gs_status gs_call_run(const gs_call *call, gs_stream *stream);
void gs_call_free(gs_call *call);

/* An error if the stream is NULL or is recording a plan. */
static inline gs_status gs_stream_check_live(const gs_stream *stream) {
    GS_NEED(stream);
    if (stream->recording)
        return gs_fail(GS_ERROR_INVALID,
                       "the stream is recording a plan, which cannot hold events or calls that "
                       "wait; call gs_plan_end first");
    return GS_OK;
}

#endif
