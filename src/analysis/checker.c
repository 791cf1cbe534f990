/* The observer that hands each event to the checks. */
#include "analysis/checks.h"
#include "analysis/host_events.h"
#include "analysis/pool.h"
#include "analysis/race.h"
#include "analysis/taint.h"
#include "analysis/written.h"
#include "sim/run/run.h"

uint32_t chk_raced;
sim_warp *chk_in_builtin;

static void on_block_begin(void *self, sim_block *block) {
    (void)self;
    CHK_BEGIN();
    chk_note_held_up(block);
    chk_block_begin(block);
}

static void on_block_end(void *self, sim_block *block) {
    (void)self;
    CHK_BEGIN();
    chk_in_builtin = NULL;
    chk_confirm_held_up(block);
    chk_note_last_accesses(block);
    chk_block_end(block);
}

static void on_instruction(void *self, sim_warp *w, const sim_instruction *i, uint32_t active,
                           uint32_t mask) {
    (void)self;
    CHK_BEGIN_IN(w);
    if (i->run == sim_grow_stack)
        chk_unset_alloca(w, i, mask);
    chk_trace(w, i, active, mask);
}

static void check_piece(sim_warp *w, const sim_access *a, const sim_piece *piece) {
    chk_block *b = chk_block_of(w);
    chk_memory *m = chk_memory_of(w, &piece->region);
    chk_site *site = m ? chk_site_at(w, w->frame, a->instruction) : NULL;
    /* Constant memory too, since a copy in another stream may write it. */
    if (m) {
        chk_visit v = {m, site, b->work, b, w->index, 0, w, a, &piece->region};
        uint32_t raced = chk_check_races(&v, piece->mask);
        chk_raced |= raced;
        SIM_EACH_LANE(lane, site->access & SIM_WRITES ? raced : 0)
            chk_excuse_reads(m, a->addresses[lane], a->instruction->size);
        if (b->work->inside->path->has_barriers)
            chk_note_access(w, site, piece->mask);
        if (site->order)
            chk_communicate(w, site, a, piece);
        if (m->allocated_in.time)
            chk_check_pool_use(&v, piece->mask);
        if (m->is_hosts)
            chk_note_host_memory(&v, piece->mask);
    }
    if (w->is_traced || b->work->swaps || (m && m->undefined_chunks))
        chk_trace_access(w, site, a, piece, m);
}

static bool on_access(void *self, sim_warp *w, const sim_access *a) {
    (void)self;
    CHK_BEGIN_IN(w, false);
    chk_raced = 0;
    for (const sim_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++) {
        if (w->is_traced || piece->region.space < PTX_LOCAL)
            check_piece(w, a, piece);
        if (piece->region.space == PTX_LOCAL && chk_warp_of(w)->unset.count)
            chk_unset_access(w, a, piece->mask);
    }
    if (a->stray)
        chk_report_strays(w, a);
    return true;
}

static void on_builtin(void *self, sim_warp *w) {
    (void)self;
    chk_in_builtin = w;
}

static void on_touch(void *self, sim_warp *w, uint32_t lane, const sim_region *region,
                     uint64_t address, size_t size, bool is_write) {
    (void)self;
    CHK_BEGIN_IN(w);
    chk_trace_touch(w, lane, region, address, size, is_write);
}

static void on_fence(void *self, sim_warp *w, const sim_instruction *i, uint32_t mask) {
    (void)self;
    CHK_BEGIN_IN(w);
    chk_fence(w, i, mask);
}

static void on_call(void *self, sim_warp *w, sim_frame *frame, uint32_t mask) {
    (void)self;
    CHK_BEGIN_IN(w);
    if (w->is_traced && frame->parent)
        chk_trace_call(w, frame, mask);
    chk_unset_enter(w, frame, mask);
}

static void on_leave(void *self, sim_warp *w, sim_frame *frame, uint32_t mask) {
    (void)self;
    if (!w->is_traced)
        return;
    CHK_BEGIN();
    chk_trace_return(w, frame, mask);
}

static void on_collective(void *self, sim_warp *w, const sim_group *group, uint32_t taking_part) {
    (void)self;
    (void)taking_part;
    CHK_BEGIN_IN(w);
    chk_check_members(w, group);
    if (chk_is(group->next, "shfl"))
        chk_trace_shuffle(w, group);
    else if (chk_is(group->next, "bar"))
        chk_meet(w, group->mask);
}

static void on_arrive(void *self, sim_warp *w, int barrier) {
    (void)self;
    CHK_BEGIN_IN(w);
    chk_check_arrival(w, barrier);
    chk_check_skips_at_arrival(w);
    chk_arrive(w, barrier);
}

static void on_barrier(void *self, sim_block *block, int barrier, uint32_t waiting) {
    (void)self;
    CHK_BEGIN();
    if (!barrier)
        ((chk_block *)block->observed)->arrival.site = NULL;
    chk_check_skips_at_opening(block, barrier, waiting);
    chk_open_barrier(block, barrier, waiting);
}

static void on_fault(void *self, sim_warp *w, uint32_t lane, int code, const char *what) {
    (void)self;
    CHK_BEGIN();
    chk_report_fault(w, lane, code, what);
}

static bool on_stuck(void *self, const sim_block *block, const char *what) {
    (void)self;
    CHK_BEGIN(false);
    chk_report_stuck(block, what);
    return true;
}

const sim_observer chk_checker = {CHK_HOST_EVENTS,
                                  .block_begin = on_block_begin,
                                  .block_end = on_block_end,
                                  .instruction = on_instruction,
                                  .access = on_access,
                                  .builtin = on_builtin,
                                  .touch = on_touch,
                                  .fence = on_fence,
                                  .call = on_call,
                                  .leave = on_leave,
                                  .collective = on_collective,
                                  .arrive = on_arrive,
                                  .barrier = on_barrier,
                                  .fault = on_fault,
                                  .stuck = on_stuck};
