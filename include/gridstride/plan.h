/* Plans: calls that are prepared once and run many times, for time loops. */
#ifndef GRIDSTRIDE_PLAN_H
#define GRIDSTRIDE_PLAN_H

#include "arg.h"

typedef struct gs_plan gs_plan;

/* From here to gs_plan_end, algorithms, launches and asynchronous copies on the stream are checked,
 * compiled and given their scratch, but not run. Arrays can still be made; events and calls that
 * wait are errors. A call that fails is left out. */
GS_API gs_status gs_plan_begin(gs_stream *stream);

/* Ends the recording. The plan keeps its arrays and kernels alive. */
GS_API gs_status gs_plan_end(gs_stream *stream, gs_plan **plan);
GS_API void gs_plan_release(gs_plan *plan);

/* Queues the recorded calls, with no parsing, allocation or waiting, on a stream of the same
 * device. They share their scratch between runs, so order runs on different streams with an event.
 *
 * Random draws are fresh on each run. The first run has the recorded offsets. Each later one moves
 * the draws of a seed on by the stretch of its sequence that they cover: by n, for one draw of n
 * elements. */
GS_API gs_status gs_plan_run(gs_stream *stream, gs_plan *plan);

/* Gives every recorded scalar of this argument's name its value, for later runs. The recorded type
 * stays: an integer can replace a real, but not the reverse.
 *
 * If no scalar has that name, "seed" and "offset" are those of the plan's random draws, which also
 * answer to "random.seed" and "random.offset". They set the first draw's seed and the least offset;
 * other draws keep their differences from those. After either, the next run is a first run again.
 */
GS_API gs_status gs_plan_set(gs_plan *plan, gs_arg value);

#endif
