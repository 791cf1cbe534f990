/* Each step is journalled as it happens, so a kernel that crashes or never ends has its trace. */
#include "analysis/tracer.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t keys;

static void on_launch_begin(void *self, sim_point point, sim_launch *launch) {
    (void)self;
    (void)point;
    CHK_BEGIN();
    chk_traced_launch own = {++keys};
    const uint32_t *grid = launch->config.grid;
    const uint32_t *sides = launch->config.block;
    launch->traced = NULL;
    if (!chk_choose_launch(launch, &own)) {
        report_journal_add("sn", "traced none", own.key);
        return;
    }
    launch->traced = memcpy(chk_keep(sizeof own), &own, sizeof own);
    report_journal_add("snsnnnnnnnnn", "traced launch", own.key, launch->kernel->name, own.number,
                       (uint64_t)grid[0], (uint64_t)grid[1], (uint64_t)grid[2], (uint64_t)sides[0],
                       (uint64_t)sides[1], (uint64_t)sides[2], own.from, own.window);
}

static void on_block_begin(void *self, sim_block *block) {
    (void)self;
    CHK_BEGIN();
    chk_traced_launch *launch = block->launch->traced;
    block->traced = NULL;
    if (!launch || !chk_choose_block(block, launch))
        return;
    chk_traced *t = block->traced = chk_allocate(1, sizeof *t);
    t->launch = launch;
    launch->blocks++;
    t->arrays = (chk_traced_arrays){++keys, {&t->arena}};
    t->by_trail.arena = &t->arena;
    report_journal_add("snnn", "traced block", t->arrays.key, launch->key, block->number);
}

static void journal_totals(chk_traced *t, const sim_block *block) {
    gs_text busy = {&t->scratch};
    gs_text counts = {&t->scratch};
    uint64_t made = 0;
    for (uint32_t k = 0; k < block->launch->thread_count; k++) {
        gs_text_add(&busy, t->made[k] ? "1" : "0");
        made += t->made[k];
    }
    for (const chk_place *p = t->places; p; p = p->next)
        for (int k = 0; k < LINE_COUNTS; k++)
            gs_text_format(&counts, "%" PRIu64 " ", p->counts[k]);
    report_journal_add("snnnss", "traced totals", t->arrays.key, (uint64_t)!block->alive, made,
                       gs_text_string(&busy), gs_text_string(&counts));
}

static void on_block_end(void *self, sim_block *block) {
    (void)self;
    CHK_BEGIN();
    chk_traced *t = block->traced;
    if (!t)
        return;
    journal_totals(t, block);
    chk_flows_free(&t->flows);
    gs_arena_free(&t->arena);
    gs_arena_free(&t->scratch);
    free(t);
    block->traced = NULL;
}

static void on_fault(void *self, sim_warp *w, uint32_t lane, int code, const char *what) {
    (void)self;
    (void)lane;
    (void)code;
    (void)what;
    CHK_BEGIN();
    if (w->block->traced)
        journal_totals(w->block->traced, w->block);
}

chk_place *chk_place_of(chk_traced *t, sim_warp *w, const sim_instruction *i) {
    const chk_line *at = chk_site_at(w, w->frame, i)->trail->lines;
    const uintptr_t key[] = {(uintptr_t)at->file, at->line};
    const size_t known = t->by_trail.count;
    chk_place *p = chk_intern(&t->by_trail, key, sizeof key, sizeof *p);
    if (t->by_trail.count > known) {
        *(t->last_place ? &t->last_place->next : &t->places) = p;
        t->last_place = p;
        p->number = known;
        report_journal_add("snssn", "traced place", t->arrays.key, at->file, at->text,
                           (uint64_t)at->line);
    }
    return p;
}

void chk_journal_step(chk_traced *t, report_step s, const char *accesses) {
    chk_need(t->scratch.failed ? NULL : t);
    report_journal_add("snnnnnnnnns", "traced step", t->arrays.key, s.kind, s.place, s.warp,
                       t->phase, s.mask, s.taken, s.size, s.cost, accesses);
    gs_arena_free(&t->scratch);
}

bool chk_is_in_window(const chk_traced *t, uint32_t thread) {
    return t->made[thread] - t->launch->from < t->launch->window;
}

static void on_instruction(void *self, sim_warp *w, const sim_instruction *i, uint32_t active,
                           uint32_t mask) {
    (void)self;
    chk_traced *t = w->block->traced;
    if (!t)
        return;
    CHK_BEGIN_IN(w);
    chk_flow_compute(&t->flows, w, i, mask);
    if (i->is_implied)
        return;
    chk_place *p = chk_place_of(t, w, i);
    p->counts[LINE_INSTRUCTIONS]++;
    t->barrier = i->flow == SIM_BARRIER ? p : t->barrier;
    if (i->flow != SIM_BRANCH || !mask || mask == active)
        return;
    p->counts[LINE_DIVERGENT]++;
    if (chk_is_in_window(t, w->index * SIM_LANES + (uint32_t)__builtin_ctz(active)) &&
        t->branches[w->index]++ < t->launch->window)
        chk_journal_step(t, (report_step){STEP_BRANCH, p->number, w->index, 0, active, mask}, "");
}

static void on_barrier(void *self, sim_block *block, int barrier, uint32_t waiting) {
    (void)self;
    (void)barrier;
    CHK_BEGIN();
    chk_traced *t = block->traced;
    if (!t || !t->barrier)
        return;
    if (chk_is_in_window(t, 0) && t->barriers++ < t->launch->window)
        chk_journal_step(t, (report_step){STEP_BARRIER, t->barrier->number, .mask = waiting}, "");
    t->phase++;
}

static bool on_access(void *self, sim_warp *w, const sim_access *a) {
    (void)self;
    CHK_BEGIN_IN(w, false);
    if (w->block->traced)
        chk_trace_request(w->block->traced, w, a);
    return false;
}

static void on_call(void *self, sim_warp *w, sim_frame *frame, uint32_t mask) {
    (void)self;
    CHK_BEGIN_IN(w);
    chk_traced *t = w->block->traced;
    w->is_traced |= t != NULL;
    if (t && frame->parent)
        chk_flow_call(&t->flows, w, frame, mask);
}

static void on_leave(void *self, sim_warp *w, sim_frame *frame, uint32_t mask) {
    (void)self;
    chk_traced *t = w->block->traced;
    if (!t)
        return;
    CHK_BEGIN();
    chk_flow_return(&t->flows, w, frame, mask);
}

static void on_collective(void *self, sim_warp *w, const sim_group *group, uint32_t taking_part) {
    (void)self;
    (void)taking_part;
    CHK_BEGIN_IN(w);
    chk_traced *t = w->block->traced;
    if (t)
        chk_flow_collect(&t->flows, w, group);
}

const sim_observer chk_tracer = {.launch_begin = on_launch_begin,
                                 .block_begin = on_block_begin,
                                 .block_end = on_block_end,
                                 .instruction = on_instruction,
                                 .access = on_access,
                                 .call = on_call,
                                 .leave = on_leave,
                                 .collective = on_collective,
                                 .barrier = on_barrier,
                                 .fault = on_fault};
