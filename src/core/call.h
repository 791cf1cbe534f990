/* A gs_call is one call of a public function. It is first prepared as a list of tasks, and then the
 * tasks are either run or kept in the plan that the stream is recording. All checks, compilation
 * and allocation happen during preparation, so a call that fails in them has changed nothing. */
#ifndef GS_CORE_CALL_H
#define GS_CORE_CALL_H

#include "core/scalar.h"
#include "core/stream.h"

/* One step of a call, such as a launch or a copy. A back end embeds this at the start of its own
 * task structs. */
typedef struct gs_task {
    gs_status (*run)(const struct gs_task *task, gs_stream *stream);
    struct gs_task *next;
} gs_task;

/* A number that the host copies from pinned memory when the call's work has ended. */
typedef struct gs_answer {
    int64_t *to; /* or NULL */
    const int64_t *from;
} gs_answer;

/* Initialise only `stream`, and always pass the call to gs_call_finish, even after a failure. */
typedef struct gs_call {
    gs_stream *stream;
    gs_arena arena; /* holds the tasks and all that they point to */
    gs_task *first, *last;
    struct gs_held *held;        /* the references to drop when the call is freed */
    gs_slot *slots;              /* the scalars that gs_plan_set can change */
    struct gs_plan_draw *draw;   /* or NULL; see api/plan_draws.h */
    struct gs_outcome **outcome; /* or NULL; see core/outcome.h */
    bool blocks;                 /* waits for the stream at the end, so it cannot be recorded */
    gs_answer answer;            /* only if it blocks */
    struct gs_call *next;        /* in a plan */
} gs_call;

/* A list of prepared calls. */
struct gs_plan {
    gs_stream *stream;
    gs_call *first, *last;
    struct gs_plan_draw *draws;
};

/* Appends a zeroed task of `size` bytes. If memory has run out, sets the error message and returns
 * NULL. */
void *gs_call_task(gs_call *call, size_t size, gs_status (*run)(const gs_task *, gs_stream *));

/* Takes over a reference to `object`, and calls `release` on it when the call or its plan is freed.
 * On failure it calls `release` at once. */
gs_status gs_call_hold(gs_call *call, void (*release)(void *), void *object);

/* Checks that the stream's device can reach the array, and keeps the array's memory alive as long
 * as the call. `name` is for messages. Fails if the stream or the array is NULL. */
gs_status gs_call_use(gs_call *call, const gs_array *array, const char *name);

/* Allocates device memory that lasts as long as the call or its plan. */
gs_status gs_call_scratch(gs_call *call, int64_t bytes, char **data);

/* Makes an uninitialised, packed array in such scratch memory. */
gs_status gs_call_temporary(gs_call *call, gs_type type, const gs_shape *shape, gs_array *array);

/* Stores a scalar argument in a slot, and remembers the slot for gs_plan_set. */
gs_status gs_call_scalar(gs_call *call, gs_slot slot, const gs_arg *arg);

/* If `status` is GS_OK, runs the call or adds it to the plan being recorded. Then frees what no
 * plan has kept. Returns the first failure. */
gs_status gs_call_finish(gs_call *call, gs_status status);

/* Runs the call's tasks on `stream`, which for a plan may differ from the call's own. */
gs_status gs_call_run(const gs_call *call, gs_stream *stream);

/* Drops the call's references and frees its arena. */
void gs_call_free(gs_call *call);

/* Fails if the stream is NULL or is recording a plan. */
static inline gs_status gs_stream_check_live(const gs_stream *stream) {
    GS_NEED(stream);
    if (stream->recording)
        return gs_fail(GS_ERROR_INVALID,
                       "the stream is recording a plan, which cannot hold events or calls that "
                       "wait; call gs_plan_end first");
    return GS_OK;
}

#endif
