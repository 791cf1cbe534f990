/* Failures that show only while a kernel runs, such as an index out of range.
 *
 * Each stream has one gs_outcome record on its device, in which kernels note the first such
 * failure. The next wait copies the record to the host, but only if a call that might have set it
 * was queued. */
#ifndef GS_CORE_OUTCOME_H
#define GS_CORE_OUTCOME_H

#include "common/failure.h"
#include "core/call.h"

/* Marks the call as one that may fail in this way. Returns the address of a pointer that is set,
 * before each run, to the record of the stream that the call runs on. Returns NULL only if the
 * call's arena has run out of memory. */
gs_outcome **gs_call_outcome(gs_call *call);

/* Gives the stream's record, allocating it on first use, and makes the next wait read it. */
gs_status gs_outcome_expect(gs_stream *stream, gs_outcome **outcome);

/* Frees the stream's record, if it has one. */
void gs_outcome_close(gs_stream *stream);

/* Waits for the stream, and returns any failure of its work. A recorded failure is cleared, so it
 * is returned only once. */
gs_status gs_stream_finish(gs_stream *stream);

#endif
