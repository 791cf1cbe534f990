/* Threads of a block that wait at different calls of __syncthreads.
 *
 * Only barrier 0 with no count of threads is checked. Any other barrier is meant to be reached from
 * different places. */
#include "analysis/core/state.h"

/* A block's state: the first threads to come to the barrier since it last opened. */
typedef struct arrival {
    const chk_site *site; /* NULL if none has come */
    uint32_t thread;
} arrival;

static void forget_arrival(const chk_module *self, const sim_block *block) {
    arrival *first = chk_block_state(self, CHK_SLOT(self->checker, block));
    first->site = NULL;
}

static void on_block_begin(chk_module *self, const sim_block *block) {
    forget_arrival(self, block);
}

static void on_barrier(chk_module *self, const sim_block *block, int barrier, uint32_t waiting) {
    (void)waiting;
    if (barrier == 0)
        forget_arrival(self, block);
}

static void report_mismatch(chk_module *self, const chk_block *b, arrival first, arrival other,
                            uint32_t lanes) {
    chk_checker *c = self->checker;
    const chk_finding_key key = {
        .kind = "barrier", .first = first.site->stack, .second = other.site->stack};
    chk_finding *f = chk_count(self, key, (uint64_t)__builtin_popcount(lanes));
    b->launch->is_out_of_step = true;
    if (!chk_is_new(f))
        return;
    chk_set_kernel(f, b->launch->kernel);
    chk_add_side(f, first.site->stack, "%s waits at this barrier",
                 chk_name_in_block(c, b, first.thread));
    chk_add_side(f, other.site->stack, "%s waits at this one",
                 chk_name_in_block(c, b, other.thread));
    chk_publish(f, "the threads of a block wait at different barriers",
                chk_format(c,
                           "every thread that has not returned must come to the same %s; move it "
                           "out of the branch or the loop",
                           f->language->syncthreads));
}

static void on_arrive(chk_module *self, sim_warp *w, int barrier) {
    if (barrier != 0)
        return;
    const chk_block *b = chk_block_of(self->checker, w);
    arrival *first = chk_block_state(self, b);
    for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
        if (chk_has_thread_count(g->next))
            continue;
        const arrival own = {.site = chk_site_at(self->checker, w, g->frame, g->next),
                             .thread = chk_thread_of(w, sim_first_lane(g->mask))};
        if (!first->site)
            *first = own;
        else if (first->site->identity != own.site->identity)
            report_mismatch(self, b, *first, own, g->mask);
    }
}

const chk_check chk_mismatched_barrier = {.block_size = sizeof(arrival),
                                          .block_begin = on_block_begin,
                                          .arrive = on_arrive,
                                          .barrier = on_barrier};
