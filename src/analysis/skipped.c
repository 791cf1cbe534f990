#include "analysis/skipped.h"

#include "analysis/finding.h"

/* What the code says of an access and a barrier. */
typedef struct verdict {
    bool is_known, is_beyond, share_a_loop;
} verdict;

/* The first of some threads that wait, and where. */
typedef struct waiter {
    const chk_site *site;
    const chk_block *block;
    uint32_t thread;
} waiter;

void chk_note_access(const sim_warp *w, const chk_site *site, uint32_t mask) {
    chk_warp *own = chk_warp_of(w);
    if (!own->recent)
        own->recent = chk_allocate(1, sizeof *own->recent);
    chk_recent *r = own->recent;
    chk_run_count *counted = &r->run_counts[site->number % CHK_COUNTED_SITES];
    if (counted->site != site || counted->interval != r->interval)
        *counted = (chk_run_count){.site = site, .interval = r->interval};
    counted->runs++;

    uint32_t kept = 0;
    for (uint32_t k = 0; k < r->count; k++) {
        r->last[k].lanes &= ~mask;
        if (r->last[k].lanes)
            r->last[kept++] = r->last[k];
    }
    r->last[kept] =
        (chk_last_access){.site = site, .lanes = mask, .together = mask, .runs = counted->runs};
    r->count = kept + 1;
}

static void begin_interval(chk_recent *r) {
    if (!r)
        return;
    r->interval++;
    r->count = 0;
}

static const verdict *verdict_on(const chk_site *access, const chk_site *barrier) {
    static gs_dict verdicts = {&chk_arena};
    const uint32_t key[] = {access->number, barrier->number};
    verdict *v = chk_intern(&verdicts, key, sizeof key, sizeof *v);
    if (!v->is_known)
        *v = (verdict){.is_known = true,
                       .is_beyond = chk_is_beyond(access, barrier),
                       .share_a_loop = chk_share_a_loop(access, barrier)};
    return v;
}

static waiter waiter_in(const sim_warp *w) {
    const sim_group *g = w->groups;
    return (waiter){.site = chk_site_at(w, g->frame, g->next),
                    .block = chk_block_of(w),
                    .thread = w->index * SIM_LANES + (uint32_t)__builtin_ctz(g->mask)};
}

static void report_skip(const waiter *waiting, const chk_ended *ended, uint32_t threads) {
    const chk_work *work = waiting->block->work;
    /* Threads that met at the wrong barriers are out of step, which has been reported. */
    if (work->inside->has_mismatched_barriers)
        return;
    chk_finding *f =
        chk_count("barrier", waiting->site->trail, waiting->site->trail, CHK_SKIPPED, threads);
    if (!chk_is_new(f))
        return;
    f->record.finding.kernel = work->kernel;
    f->record.finding.severity = "warning";
    chk_add_side(f, waiting->site->trail, "%s waits at this barrier",
                 chk_thread_name(work, waiting->block->group, waiting->thread));
    chk_add_side(f, ended->site->trail, "%s has skipped it, and %s memory here",
                 chk_thread_name(work, ended->group, ended->thread), chk_verb(ended->site->access));
    f->record.is_in_headers = !waiting->site->trail->is_users;
    chk_publish(f, "threads skip a barrier that others wait at, and go on to touch memory",
                "every thread that has not returned must come to the barrier; move it out of the "
                "branch, or give the loop the same number of passes in every thread and guard only "
                "the work");
}

/* In a loop, an access after the barrier may be from an earlier pass, which the threads that wait
 * have made too. So it counts only if they have made it less often. */
static bool is_ahead_of(const chk_last_access *last, const chk_block *b, uint32_t waiting_warps) {
    SIM_EACH_LANE(index, waiting_warps) {
        const chk_recent *r = b->warps[index].recent;
        const chk_run_count *counted =
            r ? &r->run_counts[last->site->number % CHK_COUNTED_SITES] : NULL;
        if (!counted || !counted->site || counted->interval != r->interval)
            continue;
        if (counted->site != last->site || counted->runs >= last->runs)
            return false;
    }
    return true;
}

static chk_ended ended_by(const sim_warp *w, const chk_last_access *last, uint32_t lanes) {
    return (chk_ended){.site = last->site,
                       .group = chk_block_of(w)->group,
                       .thread = w->index * SIM_LANES + (uint32_t)__builtin_ctz(lanes)};
}

/* Checks the ended threads of `w` against the barrier where those warps of its block wait. */
static void check_warp(const sim_warp *w, uint32_t waiting_warps) {
    const chk_recent *r = chk_warp_of(w)->recent;
    for (uint32_t k = 0; r && k < r->count; k++) {
        const chk_last_access *last = &r->last[k];
        const uint32_t lanes = last->lanes & ~w->alive;
        if (!lanes || last->together & w->alive)
            continue;
        const waiter waiting = waiter_in(&w->block->warps[__builtin_ctz(waiting_warps)]);
        const verdict *v = verdict_on(last->site, waiting.site);
        if (!v->is_beyond)
            continue;
        if (v->share_a_loop && !w->alive && !is_ahead_of(last, waiting.block, waiting_warps))
            continue;
        const chk_ended ended = ended_by(w, last, lanes);
        report_skip(&waiting, &ended, (uint32_t)__builtin_popcount(lanes));
    }
}

/* A barrier with a count of threads concerns only the warps that come to it. */
void chk_check_skips_at_arrival(const sim_warp *w) {
    const sim_instruction *i = w->groups->next;
    if (i->source_count - i->result_count < 2)
        return;
    check_warp(w, 1U << w->index);
    begin_interval(chk_warp_of(w)->recent);
}

void chk_check_skips_at_opening(const sim_block *block, int barrier, uint32_t waiting) {
    if (block->barriers[barrier].expected || !waiting)
        return;
    for (uint32_t k = 0; k < block->warp_count; k++)
        if (block->warps[k].alive != SIM_ALL_LANES)
            check_warp(&block->warps[k], waiting);
    for (uint32_t k = 0; k < block->warp_count; k++)
        begin_interval(chk_warp_of(&block->warps[k])->recent);
}

static void remember(chk_launch *launch, chk_ended ended) {
    for (uint32_t k = 0; k < launch->ended_count; k++)
        if (launch->ended[k].site == ended.site)
            return;
    if (launch->ended_count < CHK_ENDED_THREADS)
        launch->ended[launch->ended_count++] = ended;
}

/* A whole block may have skipped the grid's barrier. */
void chk_note_last_accesses(const sim_block *ended) {
    const bool is_kept = ended->launch->config.is_cooperative && !ended->alive;
    for (const sim_warp *w = ended->warps; w < ended->warps + ended->warp_count; w++) {
        chk_recent *r = chk_warp_of(w)->recent;
        for (uint32_t k = 0; is_kept && r && k < r->count; k++)
            remember(chk_block_of(w)->work->inside, ended_by(w, &r->last[k], r->last[k].lanes));
        begin_interval(r);
    }
}

/* A barrier that counts its threads or its blocks never opens if a whole warp or block skips it. */
void chk_check_skips_when_stuck(const sim_block *block) {
    uint32_t waiting_warps = 0;
    for (int k = 0; k < SIM_BARRIERS; k++)
        waiting_warps |= block->barriers[k].expected ? block->barriers[k].waiting : 0;
    for (uint32_t k = 0; waiting_warps && k < block->warp_count; k++)
        if (!block->warps[k].alive)
            check_warp(&block->warps[k], waiting_warps);

    const waiter waiting = waiter_in(&block->warps[__builtin_ctz(block->alive)]);
    const chk_launch *launch = waiting.block->work->inside;
    for (uint32_t k = 0; waiting.site->is_in_header && k < launch->ended_count; k++)
        if (verdict_on(launch->ended[k].site, waiting.site)->is_beyond)
            report_skip(&waiting, &launch->ended[k], 1);
}
