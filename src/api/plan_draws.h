/* Random draws in a plan: each run goes on in the sequence from where the last one ended. */
#ifndef GS_API_PLAN_DRAWS_H
#define GS_API_PLAN_DRAWS_H

#include "api/internal.h"

#define GS_MAX_RANDOM_OFFSET ((uint64_t)1 << 62)

/* Notes that the call takes `count` draws from a sequence that lives in its arena. */
gs_status gs_call_draws(gs_call *call, gs_sequence *sequence, int64_t count);

/* When the recording ends: works out how far each draw moves with every run. */
void gs_draws_prepare(gs_plan *plan);

/* Before each run: gives every draw its offset. An error past the sequence's end. */
gs_status gs_draws_advance(gs_plan *plan);

/* Whether gs_plan_set should hand a scalar of this name to gs_draws_set. */
bool gs_draws_take(const gs_plan *plan, const char *name);
gs_status gs_draws_set(gs_plan *plan, const gs_arg *value);

#endif
