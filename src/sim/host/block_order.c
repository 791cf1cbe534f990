/* Chooses the next block to start, and when a reversed launch turns. See the header. */
#include "sim/host/block_order.h"

#include "sim/device.h"
#include "sim/host/deadlock.h"

/* A spin that counts never repeats a state, so it is given this many slices for each block. */
enum { SLICES_BEFORE_TURN = 128 };

uint64_t sim_block_to_start(const sim_launch *launch, uint64_t started) {
    if (!launch->device->settings.is_reversed)
        return started;
    if (launch->started_before_turn)
        return started - launch->started_before_turn;
    return launch->cluster_count - 1 - started;
}

bool sim_may_turn(const sim_launch *launch) {
    if (!launch->device->settings.is_reversed || launch->started_before_turn)
        return false;
    const bool is_larger_than_device = launch->cluster_count > (uint64_t)launch->max_resident;
    return is_larger_than_device && launch->max_resident > 1 && sim_has_unstarted_blocks(launch);
}

void sim_turn_if_held_up(sim_launch *launch, bool has_repeated) {
    const gsim_device *device = launch->device;
    const bool is_alone =
        device->queues.launches == launch && !launch->next && !device->queues.copies_and_callbacks;

    /* What ends the wait from now on may be the host's doing, or another kernel's. */
    if (!is_alone || device->engine.waiting_slices >= SIM_STALLED_SLICES)
        launch->waits_for_unstarted = false;

    if (!sim_may_turn(launch) || launch->resident < launch->max_resident - 1)
        return;
    launch->held_up_slices++;
    const bool is_certain = has_repeated && sim_all_blocks_repeat(device);
    if (is_certain || launch->held_up_slices > (uint64_t)launch->resident * SLICES_BEFORE_TURN) {
        launch->started_before_turn = launch->started;
        launch->waits_for_unstarted = is_certain && is_alone;
    }
}
