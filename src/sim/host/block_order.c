#include "sim/host/block_order.h"

#include "sim/host/queue.h"

/* A spin that counts never repeats a state, so it is given this many slices for each block. */
enum { PATIENT_SLICES = 128 };

uint64_t sim_block_to_start(const sim_launch *launch, uint64_t started) {
    if (!sim.is_reversed)
        return started;
    if (launch->started_before_turn)
        return started - launch->started_before_turn;
    return launch->block_count - 1 - started;
}

bool sim_may_turn(const sim_launch *launch) {
    return sim.is_reversed && !launch->started_before_turn && launch->most_resident > 1 &&
           launch->block_count > (uint64_t)launch->most_resident &&
           launch->started < launch->block_count;
}

void sim_turn_if_held_up(sim_launch *launch, bool has_repeated) {
    const sim_device *device = &sim_the_device;
    const bool is_alone = device->launches == launch && !launch->next && !device->chores;

    /* What ends the wait from now on may be the host's doing, or another kernel's. */
    if (!is_alone || device->waiting_slices >= SIM_STALLED_SLICES)
        launch->waits_for_unstarted = false;

    if (!sim_may_turn(launch) || launch->resident < launch->most_resident - 1)
        return;
    launch->held_up_slices++;
    const bool is_certain = has_repeated && sim_watch_all_repeat(sim_residents());
    if (is_certain || launch->held_up_slices > (uint64_t)launch->resident * PATIENT_SLICES) {
        launch->started_before_turn = launch->started;
        launch->waits_for_unstarted = is_certain && is_alone;
    }
}
