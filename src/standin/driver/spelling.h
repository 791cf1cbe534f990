/* How the driver spells the calls that it shares with the runtime: see standin/graph_calls.h. */
#ifndef GS_STANDIN_DRIVER_SPELLING_H
#define GS_STANDIN_DRIVER_SPELLING_H

#include "standin/driver/driver.h"

/* A call's symbol, and that of one whose current form is its second or its third. */
#define CALL(name) cu##name
#define CALL_V2(name) cu##name##_v2
#define CALL_V3(name) cu##name##_v3

/* Ends the call if the step fails. */
#define TRY(step) CU_TRY(step)

/* Begins a call. */
static inline int enter(void) {
    return cu_enter_with_handle();
}

/* A created stream names its own context. A default stream needs this thread's. */
static inline int enter_stream(const void *stream) {
    const bool is_created = (uintptr_t)stream > CUDA_STREAM_PER_THREAD;
    return is_created ? cu_enter_with_handle() : cu_enter();
}

/* Ends a call, and reports a failure. */
static inline int finish(int code) {
    return drv_report(code);
}

/* Ends a call whose failure is an ordinary answer, and no mistake. */
static inline int answer(int code) {
    return code;
}

#endif
