/* Leaves the loops that wait for an mbarrier out of the counts.
 *
 * How often a wait fails depends on the simulator's schedule, and says nothing about the kernel. So
 * when lanes come back to a wait that has failed, and have used no memory on the way, what they ran
 * in between is taken off the counts again. Each wait then counts as if it had passed at once. */
#include "analysis/profile/state.h"

void profile_note_spin(profile_spin *spin, uint32_t active, profile_counted counted) {
    if (active & ~spin->lanes)
        return;
    if (spin->count == PROFILE_LONGEST_SPIN)
        spin->lanes = 0;
    else
        spin->counted[spin->count++] = counted;
}

/* A count that has been sent in the meantime wraps below zero, and the reader's sum wraps back. */
static void take_back(const profile_spin *spin) {
    for (const profile_counted *each = spin->counted; each < spin->counted + spin->count; each++) {
        uint64_t *counts = each->line->record.counts;
        counts[COUNT_instructions]--;
        counts[COUNT_thread_instructions] -= each->lane_count;
        counts[COUNT_barriers] -= each->is_barrier;
        counts[COUNT_branches] -= each->is_branch;
        counts[COUNT_divergent_branches] -= each->diverges;
    }
}

static bool is_wait(const sim_mbarrier_step *step) {
    return step->action == SIM_MBARRIER_FAIL || step->action == SIM_MBARRIER_PASS;
}

void profile_on_mbarrier(void *self, const sim_mbarrier_step *step) {
    profiler *p = self;
    if (step->operation)
        return;
    ANA_BEGIN_IN(&p->heap, step->warp);
    profile_warp *warp = profile_warp_of(p, step->warp);
    const profile_spin *spin = warp->spin;
    if (spin && spin->lanes & step->lanes && is_wait(step) && spin->mbarrier == step->mbarrier)
        take_back(spin);
    profile_end_spin(warp, step->lanes);
    if (step->action != SIM_MBARRIER_FAIL)
        return;
    if (!warp->spin)
        warp->spin = ana_allocate(&p->heap, 1, sizeof *warp->spin);
    warp->spin->mbarrier = step->mbarrier;
    warp->spin->lanes = step->lanes;
    warp->spin->count = 0;
}
