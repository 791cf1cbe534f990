/* Random draws in a plan. Each run continues in the random sequence where the previous one
 * ended. */
#ifndef GS_API_PLAN_DRAWS_H
#define GS_API_PLAN_DRAWS_H

#include "api/internal.h"

#define GS_MAX_RANDOM_OFFSET ((uint64_t)1 << 62)

/* Notes that the call takes `count` draws from a sequence that lives in its arena. */
gs_status gs_call_draws(gs_call *call, gs_sequence *sequence, int64_t count);

/* Call this when the recording ends. Works out how far each draw advances with every run. */
void gs_draws_prepare(gs_plan *plan);

/* Call this before each run. Gives every draw its offset, or fails if one is past
 * GS_MAX_RANDOM_OFFSET. */
gs_status gs_draws_advance(gs_plan *plan);

/* Whether gs_plan_set should hand a scalar of this name to gs_draws_set. */
bool gs_draws_take(const gs_plan *plan, const char *name);

/* Sets the seed or the offset of the plan's draws, and makes the next run a first run. */
gs_status gs_draws_set(gs_plan *plan, const gs_arg *value);

#endif
