/* A plan is a sequence of calls that is prepared once and run many times, as in a time loop. */
#ifndef GRIDSTRIDE_PLAN_H
#define GRIDSTRIDE_PLAN_H

#include "arg.h"

typedef struct gs_plan gs_plan;

/* Starts recording a plan. Until gs_plan_end, algorithms, launches and asynchronous copies on the
 * stream are checked, compiled and given their scratch memory, but not run. A call that fails is
 * left out of the plan. Arrays can still be made, but events and calls that wait are errors.
 *
 * Does not block. Fails with GS_ERROR_INVALID if the stream is already recording. */
GS_API gs_status gs_plan_begin(gs_stream *stream);

/* Ends the recording, which may be empty, and does not block. `*plan` is yours to release, and
 * keeps the arrays and kernels of its calls alive. Fails with GS_ERROR_INVALID if the stream is not
 * recording. */
GS_API gs_status gs_plan_end(gs_stream *stream, gs_plan **plan);

/* Frees a plan, and drops its references to arrays and kernels. Runs that are already queued still
 * complete. `plan` may be NULL. */
GS_API void gs_plan_release(gs_plan *plan);

/* Queues the recorded calls, with no parsing, allocation or waiting. All runs of a plan share its
 * scratch memory, so use an event to order runs on different streams.
 *
 * Each run takes new random draws. The first run uses the recorded offsets. Each later run advances
 * the offsets of a seed by the length of the range that the plan draws from that seed: by n, if it
 * has one draw of n elements.
 *
 * Fails with GS_ERROR_INVALID if the stream is recording or is on another device than the plan, or
 * if a random offset would pass 2^62. */
GS_API gs_status gs_plan_run(gs_stream *stream, gs_plan *plan);

/* Changes, for later runs, every recorded scalar that has the name of `value`. It does not block.
 * Each scalar keeps its recorded type, so an integer can replace a real number, but a real number
 * cannot replace an integer.
 *
 * If no scalar has the name, "seed" and "offset" refer to the plan's random draws; "random.seed"
 * and "random.offset" always do. They set the seed of the first draw and the smallest offset, and
 * the other draws keep their differences from those. After either is set, the next run counts as a
 * first run again.
 *
 * Fails, and changes nothing, with GS_ERROR_INVALID if the plan has no such name, and with
 * GS_ERROR_TYPE if the value does not suit a recorded type. */
GS_API gs_status gs_plan_set(gs_plan *plan, gs_arg value);

#endif
