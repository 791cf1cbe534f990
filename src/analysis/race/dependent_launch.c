/* Programmatic dependent launch.
 *
 * A dependent launch may start once every block of the launch before it has triggered or exited.
 * Only griddepcontrol.wait says that the launches before it have ended. A thread that has waited
 * holds that in its clock, so it passes it on like anything else that it knows. */
#include "analysis/race/view.h"

/* Adds that the launches before the position have ended. */
static void add_ended(chk_checker *c, chk_clock **clock, chk_position position) {
    chk_clock_add(c, clock,
                  (chk_clock_entry){.timeline = chk_in_layer(CHK_LAUNCHES_ENDED, position.stream),
                                    .lanes = SIM_ALL_LANES,
                                    .time = position.time});
}

static void wait_for_launches(chk_checker *c, const sim_warp *w, uint32_t lanes) {
    chk_block *b = chk_block_of(c, w);
    const chk_command *own = b->launch->command;
    chk_clock *ended = NULL;
    add_ended(c, &ended, own->position);
    for (const chk_overlap *each = own->overlaps; each < own->overlaps + own->overlap_count; each++)
        if (each->stream != own->position.stream)
            add_ended(c, &ended, (chk_position){.stream = each->stream, .time = each->last + 1});
    chk_learn(c, chk_warp_of(c, w), lanes, CHK_KNOWN, ended);
    chk_clock_set(c, &ended, NULL);
    b->has_waited_for_grid = true;
}

static bool says_ended(const chk_clock *clock, chk_position own) {
    return chk_layer_lanes(clock, CHK_LAUNCHES_ENDED, own.stream, CHK_WHOLE, own.time - 1);
}

/* Any one thread's trigger may count for its block. */
static void trigger(chk_checker *c, const sim_warp *w, uint32_t lanes) {
    chk_block *b = chk_block_of(c, w);
    const chk_position own = b->launch->command->position;
    if (says_ended(b->view.clocks[CHK_KNOWN], own))
        return;
    SIM_EACH_LANE(lane, lanes)
        if (!says_ended(chk_own_clock(chk_warp_of(c, w), lane, CHK_KNOWN), own))
            b->has_triggered_early = true;
}

void chk_sync_grid_dependency(chk_checker *c, sim_warp *w, const sim_instruction *i,
                              uint32_t lanes) {
    if (!chk_launch_of(c, w)->command->overlap_count)
        return;
    if (i->op == OP_GRID_WAIT)
        wait_for_launches(c, w, lanes);
    else
        trigger(c, w, lanes);
}

void chk_note_trigger_at_exit(chk_block *b) {
    if (b->has_waited_for_grid && !b->has_triggered_early)
        b->launch->command->triggers_late = true;
}
