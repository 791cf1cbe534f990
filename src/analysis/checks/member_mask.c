/* A lane that calls a warp function, such as a shuffle, with a mask that does not name that lane.
 */
#include "analysis/core/state.h"

static void on_collective(chk_module *self, sim_warp *w, const sim_group *group) {
    chk_checker *c = self->checker;
    const sim_instruction *i = group->next;
    const uint32_t left_out = w->block->worker->unnamed & group->mask;
    if (!left_out)
        return;
    const ana_call_stack *stack = chk_site_at(c, w, w->frame, i)->stack;
    chk_finding *f = chk_count(self, (chk_finding_key){.kind = "barrier", .first = stack},
                               (uint64_t)__builtin_popcount(left_out));
    if (!chk_is_new(f))
        return;
    const uint32_t lane = sim_first_lane(left_out);
    const uint32_t mask = (uint32_t)sim_get_lane(w, i->sources[i->source_count - 1], lane);
    chk_set_kernel(f, chk_launch_of(c, w)->kernel);
    chk_add_side(f, stack, "%s is lane %u, and gives the mask 0x%08x", chk_name_of_lane(c, w, lane),
                 lane, mask);
    chk_publish(f, "a lane calls a warp function with a mask that leaves it out",
                chk_format(c,
                           "the mask must name every lane that makes the call; to get such a mask, "
                           "call %s before the branch",
                           f->language->ballot));
}

const chk_check chk_member_mask = {.collective = on_collective};
