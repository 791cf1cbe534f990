/* How the runtime spells the calls that it shares with the driver: see standin/graph_calls.h. */
#ifndef GS_STANDIN_RUNTIME_SPELLING_H
#define GS_STANDIN_RUNTIME_SPELLING_H

#include "standin/runtime/runtime.h"

#define CALL(name) cuda##name
#define CALL_V2(name) cuda##name
#define CALL_V3(name) cuda##name
#define TRY(step) RT_TRY(step)

static inline int enter(void) {
    return rt_enter();
}

static inline int enter_stream(const void *stream) {
    (void)stream;
    return rt_enter();
}

static inline int finish(int code) {
    return rt_result(code);
}

static inline int answer(int code) {
    return rt_answer(code);
}

#endif
