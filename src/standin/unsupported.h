/* Defining calls that the simulator lacks. Each prints its name, and fails as "not supported".
 * Without them, a program that only mentions such a call would not link or load.
 *
 * A file that includes this defines `refuse`. It also defines MISSING_FEATURE, as what the calls
 * that follow would need, such as "graphics", or as NULL. */
#ifndef GS_STANDIN_UNSUPPORTED_H
#define GS_STANDIN_UNSUPPORTED_H

#include "driver/driver.h"

static int refuse(const char *call, const char *missing_feature);

#define REFUSE_UNDER(symbol, call)                                                                 \
    GS_API int symbol(void) {                                                                      \
        return refuse(#call, MISSING_FEATURE);                                                     \
    }

#define REFUSE(call) REFUSE_UNDER(call, call)

/* These also define the call's name for per-thread default streams (per_thread.h). */
#define REFUSE_PTSZ(call) REFUSE(call) REFUSE_UNDER(call##_ptsz, call)
#define REFUSE_PTDS(call) REFUSE(call) REFUSE_UNDER(call##_ptds, call)

#endif
