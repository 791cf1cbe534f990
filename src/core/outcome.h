/* Failures that work finds while it runs, such as a bad index. Each stream has one record of them
 * on its device, which is fetched by the next wait, and only if such work was queued. */
#ifndef GS_CORE_OUTCOME_H
#define GS_CORE_OUTCOME_H

#include "common/failure.h"
#include "core/call.h"

/* Where, whenever the call runs, its tasks find the record of the stream that they run on. NULL
 * only if the call's arena has failed. */
gs_outcome **gs_call_outcome(gs_call *call);

/* Gives the stream's record, and makes the next wait look at it. */
gs_status gs_outcome_expect(gs_stream *stream, gs_outcome **outcome);
void gs_outcome_close(gs_stream *stream);

/* Waits for the stream, and returns the failure of its work, once. */
gs_status gs_stream_finish(gs_stream *stream);

#endif
