/* cudaGraphSetConditional. A conditional node's handle is the address of its value, so this is a
 * store, and a checker sees it as one. */
#include "sim/device.h"
#include "sim/run/builtin.h"

/* (handle, value) */
uint64_t sim_set_condition(const sim_request *r) {
    const uint64_t handle = r->arguments[0].bits;
    const uint32_t value = r->arguments[1].words[0];
    gsim_span span;
    if (!gsim_find(sim_device_of(r->warp), (const void *)handle, &span) ||
        !(span.flags & GSIM_IS_CONDITION))
        sim_raise(r->warp, r->lane, CUDA_ERROR_ILLEGAL_ADDRESS,
                  "gave cudaGraphSetConditional something that is not the handle of a conditional "
                  "node, or one whose graph was destroyed");
    sim_lane_write(r->warp, r->lane, handle, &value, sizeof value);
    return 0;
}
