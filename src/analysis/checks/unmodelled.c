/* Accesses that the checker has no rules for. They are errors, because a run that has not been
 * fully checked must not pass. */
#include "analysis/core/state.h"

static void on_unmodelled(chk_module *self, sim_warp *w, uint32_t lane, chk_host_call *call) {
    chk_checker *c = self->checker;
    const ana_call_stack *stack =
        w ? chk_site_at(c, w, w->frame, w->current)->stack : chk_host_stack(c, call);
    chk_finding *f = chk_count(self, (chk_finding_key){.kind = "api", .first = stack}, 1);
    if (!chk_is_new(f))
        return;
    if (w) {
        chk_add_side(f, stack, "%s starts it here", chk_name_of_lane(c, w, lane));
        chk_set_kernel(f, chk_launch_of(c, w)->kernel);
    } else {
        chk_add_side(f, stack, "this call queued it");
    }
    chk_always_show(f);
    chk_publish(f, "an asynchronous access to memory could not be checked",
                "the checker does not know what orders this kind of access. This is a limit of the "
                "checker, and does not mean that the program is wrong");
}

const chk_check chk_unmodelled = {.unmodelled = on_unmodelled};
