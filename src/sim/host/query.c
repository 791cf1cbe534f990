/* The answer to a query.
 *
 * Under a checker, a command is done as soon as it is submitted. A query that said so would hide
 * the bug in a program that ignores the answer. So commands that the host has not waited for are
 * "not ready" the first few times that they are asked about. A loop that polls then ends, and
 * counts as a wait. */
#include "sim/host/query.h"

#include "sim/device.h"

/* The second limit is for a loop that queues another command each time round. */
enum { MAX_REFUSALS_OF_SAME_COUNT = 4, MAX_REFUSALS = 256 };

static bool host_knows(gsim_device *device, sim_point point) {
    bool knows = true;
    sim_hold_events(device);
    SIM_EACH_LISTENER(each, &device->observers, host_knows) {
        knows &= (*each)->host_knows((*each)->self, point);
    }
    sim_release_events(device);
    return knows;
}

bool sim_is_unready(const gsim_stream *stream, uint64_t count, sim_refusals *refusals) {
    gsim_device *device = stream->device;
    const sim_point point = sim_point_in(stream, count);
    const bool is_done = stream->completed >= count;
    if (stream->failure->code)
        return false;
    if (!sim_gives_only_promises(device) || host_knows(device, point))
        return !is_done;

    if (refusals->count != count) {
        refusals->count = count;
        refusals->of_same_count = 0;
    }
    const bool is_polling =
        refusals->of_same_count >= MAX_REFUSALS_OF_SAME_COUNT || refusals->in_all >= MAX_REFUSALS;
    if (is_polling && is_done)
        return false;
    if (is_polling)
        sim_release_callback(device);
    refusals->of_same_count++;
    refusals->in_all++;
    const sim_wait_rule *rule = sim_find_wait_rule(GSIM_CALL_QUERY, SIM_NO_MEMORY, SIM_NO_MEMORY);
    sim_host_stack stack;
    SIM_ANNOUNCE(device, unpromised, point, rule, sim_capture_host(&stack));
    return true;
}
