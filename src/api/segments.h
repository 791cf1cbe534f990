/* Checks on the host for the algorithms that take offsets. What the offsets hold is checked on the
 * device, by common/segments.h. */
#ifndef GS_API_SEGMENTS_H
#define GS_API_SEGMENTS_H

#include "api/stage.h"
#include "common/keys.h"
#include "common/segments.h"

/* Does what gs_call_use does, and also fails unless the array is a vector of integers. */
gs_status gs_integers_check(gs_call *call, const gs_array *array, const char *name);

/* Gives a checked vector of integers, whose valid values are at most `most`, in the form that the
 * back ends take. It is copied only if it is not packed, is narrower than 32 bits, is u32 and
 * `most` does not fit an i32, or overlaps `output`. `output` may be NULL. */
gs_status gs_integers_stage(gs_call *call, const gs_array *array, int64_t most,
                            const gs_array *output, gs_integers *integers);

/* Checks the type and shape of `offsets`, and gives the segments that they make of `length` rows.
 * The offsets are staged as in gs_integers_stage. */
gs_status gs_segments_open(gs_call *call, const gs_array *offsets, int64_t length,
                           const gs_array *output, gs_segments *segments);

/* Describes a vector of numbers as keys, whose runs are segments too. */
gs_keys gs_keys_of(const gs_array *keys);

#endif
