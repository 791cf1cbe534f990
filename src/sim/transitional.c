/* TRANSITIONAL: the drivers' state, until the driver core has it. */
#include "sim/sim.h"

#include <stdatomic.h>

bool gsim_library_retains(bool retains) {
    static atomic_bool is_retained;
    if (retains)
        is_retained = true;
    return is_retained;
}

bool gsim_runtime_thread(bool claims) {
    static _Thread_local bool is_claimed;
    return is_claimed |= claims;
}
