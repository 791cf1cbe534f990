/* What a message says of an mbarrier that threads wait for. */
#include "sim/async/engine.h"

#include <inttypes.h>

const sim_mbarrier *sim_polled_mbarrier(const sim_warp *w, uint32_t lane,
                                        const sim_instruction **wait) {
    if (!w->block->cluster->async)
        return NULL;
    const sim_warp_state *own = sim_warp_state_of(w);
    const sim_failed_wait *failed = &own->failed[lane];
    if (!(own->failed_lanes >> lane & 1) || failed->changes != failed->mbarrier->changes)
        return NULL;
    if (wait)
        *wait = failed->instruction;
    return &failed->mbarrier->mbarrier;
}

const char *sim_name_mbarrier(gs_arena *arena, const sim_mbarrier *mbarrier) {
    const sim_region *region = mbarrier->region;
    const char *name = region->name ? source_demangle(arena, region->name) : "shared memory";
    if (region->size == SIM_MBARRIER_BYTES)
        return gs_format(arena, "the mbarrier %s", name);
    return gs_format(arena, "the mbarrier at byte %" PRIu64 " of %s",
                     mbarrier->address - region->start, name);
}

const char *sim_describe_phase(gs_arena *arena, const sim_mbarrier *mbarrier) {
    gs_text text = {.arena = arena};
    gs_text_format(&text, "in phase %" PRIu64 ", %" PRId64 " of %u arrivals", mbarrier->phase,
                   (int64_t)mbarrier->expected - mbarrier->pending, mbarrier->expected);
    if (mbarrier->expected_bytes || mbarrier->completed_bytes)
        gs_text_format(&text, " and %" PRIu64 " of %" PRIu64 " expected bytes",
                       mbarrier->completed_bytes, mbarrier->expected_bytes);
    gs_text_add(&text, " have come");
    return gs_text_string(&text);
}
