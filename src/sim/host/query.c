/* Queries, which ask whether work is done and do not wait for it.
 *
 * Under a checker, work is done as soon as it is submitted. A query that said so would hide the bug
 * in a program that ignores the answer. So work that the host has not waited for is "not ready" the
 * first few times that it is asked about. A loop that polls then ends, and counts as a wait. */
#include "sim/host/queue.h"

/* The second limit is for a loop that adds work each time round. */
enum { MOST_REFUSALS_OF_SAME_WORK = 4, MOST_REFUSALS = 256 };

static bool host_knows(sim_point point) {
    sim_hold_events();
    bool knows = sim_observing->host_knows(sim_observing->self, point);
    sim_release_events();
    return knows;
}

bool sim_is_unready(const gsim_stream *stream, uint64_t count, sim_refusals *refusals) {
    if (stream->failure->code)
        return false;
    if (!sim_gives_only_promises() || host_knows(sim_point_in(stream, count)))
        return stream->completed < count;
    if (refusals->count != count) {
        refusals->count = count;
        refusals->of_same_work = 0;
    }
    bool has_polled =
        refusals->of_same_work >= MOST_REFUSALS_OF_SAME_WORK || refusals->in_all >= MOST_REFUSALS;
    if (has_polled && stream->completed >= count)
        return false;
    if (has_polled)
        sim_release_callback();
    refusals->of_same_work++;
    refusals->in_all++;
    sim_host_stack stack;
    SIM_ANNOUNCE(unpromised, sim_point_in(stream, count),
                 sim_find_wait_rule(GSIM_CALL_QUERY, SIM_NO_MEMORY, SIM_NO_MEMORY),
                 sim_capture_host(&stack));
    return true;
}
