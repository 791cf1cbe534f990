/* An instruction that is `.aligned`, such as ldmatrix or mma, that only part of a warp comes to. */
#include "analysis/undefined/taint.h"

static void add_others(chk_finding *f, const sim_warp *w, const sim_group *group) {
    chk_checker *c = f->checker;
    for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
        if (g != group) {
            chk_add_side(f, chk_site_at(c, w, g->frame, g->next)->stack, "%s waits here instead",
                         chk_name_of_lane(c, w, sim_first_lane(g->mask)));
            return;
        }
    }
}

static const char *advice_for(const sim_warp *w, const sim_group *group) {
    if ((w->index + 1) * SIM_LANES > w->block->launch->thread_count && group->mask == w->alive)
        return "the block's last warp is not full; launch a multiple of 32 threads";
    if (group->mask == w->alive)
        return "the other lanes have returned or gone past it. Let all 32 come here, and guard "
               "only "
               "the plain loads and stores, or use a condition that is the same for the whole warp";
    return "take the instruction out of the branch, or use a condition that is the same for the "
           "whole warp";
}

static void on_partial_warp(chk_module *self, sim_warp *w, const sim_group *group) {
    chk_checker *c = self->checker;
    chk_launch *launch = chk_launch_of(c, w);
    const ana_call_stack *stack = chk_site_at(c, w, group->frame, group->next)->stack;
    const int lane_count = __builtin_popcount(group->mask);
    chk_finding *f =
        chk_count(self, (chk_finding_key){.kind = "barrier", .first = stack}, (uint64_t)lane_count);
    launch->is_out_of_step = true;
    /* What the instruction now makes of undefined values is not followed. */
    for (int k = 0; k < group->next->result_count; k++)
        chk_clean(c, w, group->next->results[k], group->mask);
    if (!chk_is_new(f))
        return;
    chk_add_side(f, stack, "%s comes here with %d of its warp's 32 lanes, those of mask 0x%08x",
                 chk_name_of_lane(c, w, sim_first_lane(group->mask)), lane_count, group->mask);
    add_others(f, w, group);
    chk_set_kernel(f, launch->kernel);
    chk_always_show(f);
    chk_publish(f, chk_format(c, "only part of a warp runs '%s'", group->next->opcode),
                advice_for(w, group));
}

/* The cluster's barrier lets a warp's lanes come to different instructions, unless one of those is
 * `.aligned`. As at a block's barrier, lanes that have exited are not missed. */
static void on_cluster_barrier(chk_module *self, sim_warp *w) {
    chk_checker *c = self->checker;
    const sim_group *end = w->groups + w->group_count;
    const sim_group *aligned = w->groups;
    while (aligned < end && !sim_has(aligned->next, MOD_aligned))
        aligned++;
    for (const sim_group *g = w->groups; aligned < end && g < end; g++) {
        if (chk_site_at(c, w, g->frame, g->next)->identity !=
            chk_site_at(c, w, aligned->frame, aligned->next)->identity) {
            on_partial_warp(self, w, aligned);
            return;
        }
    }
}

const chk_check chk_partial_warp = {.partial_warp = on_partial_warp,
                                    .cluster_arrive = on_cluster_barrier,
                                    .cluster_pass = on_cluster_barrier};
