/* The observer that hands each event to the checks. */
#include "analysis/checks.h"
#include "analysis/race.h"
#include "analysis/taint.h"
#include "analysis/written.h"

uint32_t chk_raced;

static int running;          /* launches */
static sim_warp *in_builtin; /* the warp that last called one of the device's functions */

static void on_kernel(void *self, const char *symbol, const char *refusal) {
    (void)self;
    CHK_BEGIN();
    chk_note_kernel(symbol, refusal, false);
}

static void on_failure(void *self, int code, const char *cause, const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    chk_report_failure(code, cause, chk_host_call_at(host));
    chk_flush_findings();
}

static chk_moment moment_of(const sim_host_stack *host, const sim_allocation *a) {
    sim_warp *w = !host && a->memory == GSIM_HEAP ? in_builtin : NULL;
    return (chk_moment){chk_host_call_at(host),
                        w ? chk_site_at(w, w->frame, w->current)->trail : NULL};
}

static void on_allocate(void *self, sim_allocation *a, const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    chk_memory *m = chk_allocated(a, true);
    m->allocated = moment_of(host, a);
    if (host)
        chk_catch_faults();
}

static void on_free(void *self, sim_allocation *a, const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    chk_memory *m = a->observed;
    if (!m)
        return;
    a->observed = NULL, a->is_doomed = true;
    m->freed = m->freed.by_host ? m->freed : moment_of(host, a);
    chk_drop_guards(m);
    chk_freed(m);
}

void chk_forget(void) {
    chk_lift_guards(true);
    chk_forget_stamps();
    chk_forget_flags();
    chk_return_borrowed();
    chk_streams_forget();
}

static void check_copied(chk_work *work, chk_memory *m, chk_site *site, uint64_t address,
                         uint64_t size) {
    chk_visit v = {m, site, work};
    v.stamp =
        chk_stamp_for((chk_stamp){chk_now, 0, work->first_block, site->number, work->number}, 0);
    chk_check_range(&v, address, size);
}

/* A callback may tell the host of all that came before it. */
static void on_submit(void *self, sim_point point, const sim_work *work,
                      const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    if (!running && chk_streams_are_full())
        chk_forget();
    chk_host_call *call = chk_host_call_at(host ? host : &(sim_host_stack){0});
    chk_memory *freed = work->freed ? work->freed->observed : NULL;
    chk_streams_submit(point, call, work->launch || work->copy);
    if (work->calls_host) {
        chk_streams_order((sim_point){0}, point);
        chk_lift_guards(false);
    }
    if (freed)
        freed->freed.by_host = call;
    if (freed && freed->first_with_history)
        check_copied(chk_work_begin(point, 1), freed, chk_copy_site(call, SIM_WRITES, true),
                     freed->start, freed->size);
}

static void on_order(void *self, sim_point at, sim_point point) {
    (void)self;
    CHK_BEGIN();
    chk_streams_order(at, point);
    if (!at.stream && !running && chk_host_knows_all())
        chk_forget();
    else if (!at.stream)
        chk_lift_guards(false);
}

/* All that follows a copy which the host waits for comes after it, so it needs no history. */
static void copy_side(chk_work *work, const gsim_copy *copy, chk_memory *m, uint64_t address,
                      uint8_t access) {
    if (!m || (copy->blocks && !m->first_with_history))
        return;
    check_copied(work, m, chk_copy_site(work->call, access, false), address, copy->width);
    if (m->can_be_guarded && !copy->blocks)
        chk_note_touch(m, work, address, address + copy->width, access == SIM_WRITES);
}

static chk_memory *memory_of_side(const gsim_side *side) {
    sim_allocation *a = sim_allocation_at((uintptr_t)side->data);
    chk_memory *m = a ? chk_record_of(a) : NULL;
    sim_allocation_release(a);
    return m;
}

static void on_copy(void *self, sim_point point, const gsim_copy *copy) {
    (void)self;
    CHK_BEGIN();
    chk_memory *to = memory_of_side(&copy->to),
               *from = copy->is_fill ? NULL : memory_of_side(&copy->from);
    chk_work *work = chk_work_begin(point, 1);
    for (size_t k = 0; k < copy->slices * copy->rows; k++) {
        size_t slice = k / copy->rows, row = k % copy->rows;
        uint64_t target =
            (uintptr_t)copy->to.data + slice * copy->to.slice_pitch + row * copy->to.row_pitch;
        uint64_t source = (uintptr_t)copy->from.data + slice * copy->from.slice_pitch +
                          row * copy->from.row_pitch;
        copy_side(work, copy, from, source, SIM_READS);
        copy_side(work, copy, to, target, SIM_WRITES);
        if (to && from && from->undefined_chunks)
            chk_copy_written(to, target, from, source, copy->width);
        else if (to)
            chk_define(to, target, copy->width);
    }
    chk_raise_guards();
    chk_flush_findings();
}

static void on_launch_begin(void *self, sim_point point, sim_launch *launch) {
    (void)self;
    CHK_BEGIN();
    chk_work *work = launch->observed = chk_work_begin(point, launch->block_count);
    const chk_path *path = chk_kernel_path(launch->kernel);
    work->kernel = path->kernel, work->swaps = path->swaps;
    memcpy(work->grid, launch->config.grid, sizeof work->grid);
    memcpy(work->block, launch->config.block, sizeof work->block);
    chk_note_kernel(launch->kernel->symbol->function->name, NULL, true);
    running++;
}

static void on_launch_end(void *self, const sim_launch *launch) {
    (void)self;
    CHK_BEGIN();
    chk_work *work = launch->observed;
    running--;
    chk_drop_spare_blocks(work);
    if (work->fences_system && work->signals_host) {
        chk_host_follows(work);
        chk_lift_guards(false);
    }
    chk_raise_guards();
    chk_flush_findings();
}

static void on_block_begin(void *self, sim_block *block) {
    (void)self;
    CHK_BEGIN();
    chk_block_begin(block);
}

static void on_block_end(void *self, sim_block *block) {
    (void)self;
    CHK_BEGIN();
    in_builtin = NULL;
    chk_block_end(block);
}

static void on_instruction(void *self, sim_warp *w, const sim_instruction *i, uint32_t active,
                           uint32_t mask) {
    (void)self;
    CHK_BEGIN_IN(w);
    chk_trace(w, i, active, mask);
}

static void note_hosts(const chk_visit *v, uint32_t mask) {
    uint64_t low = UINT64_MAX, high = 0;
    SIM_EACH_LANE(lane, mask) {
        uint64_t address = v->access->addresses[lane];
        low = address < low ? address : low, high = address > high ? address : high;
    }
    v->work->signals_host |= v->site->access & SIM_WRITES && v->site->order;
    if (v->memory->can_be_guarded)
        chk_note_touch(v->memory, v->work, low, high + v->access->instruction->size,
                       v->site->access & SIM_WRITES);
}

static void check_piece(sim_warp *w, const sim_access *a, const sim_piece *piece) {
    chk_block *b = chk_block_of(w);
    chk_memory *m = chk_memory_of(w, &piece->region);
    chk_site *site = m ? chk_site_at(w, w->frame, a->instruction) : NULL;
    if (m && piece->region.space != PTX_CONST) {
        chk_visit v = {m, site, b->work, b, w->index, 0, w, a, &piece->region};
        uint32_t raced = chk_check_races(&v, piece->mask);
        chk_raced |= raced;
        SIM_EACH_LANE(lane, site->access & SIM_WRITES ? raced : 0)
            chk_excuse_reads(m, a->addresses[lane], a->instruction->size);
        if (site->order)
            chk_communicate(w, site, a, piece);
        if (m->is_hosts)
            note_hosts(&v, piece->mask);
    }
    if (w->is_traced || b->work->swaps || (m && m->undefined_chunks))
        chk_trace_access(w, site, a, piece, m);
}

static bool on_access(void *self, sim_warp *w, const sim_access *a) {
    (void)self;
    CHK_BEGIN_IN(w, false);
    chk_raced = 0;
    for (const sim_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++)
        if (w->is_traced || piece->region.space < PTX_LOCAL)
            check_piece(w, a, piece);
    if (a->stray)
        chk_report_strays(w, a);
    return true;
}

static void on_builtin(void *self, sim_warp *w) {
    (void)self;
    in_builtin = w;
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
}

static void on_leave(void *self, sim_warp *w, sim_frame *frame, uint32_t mask) {
    (void)self;
    if (!w->is_traced)
        return;
    CHK_BEGIN();
    chk_trace_return(w, frame, mask);
}

static void on_collective(void *self, sim_warp *w, const sim_group *group, uint32_t taking_part) {
    (void)self, (void)taking_part;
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
    chk_arrive(w, barrier);
}

static void on_barrier(void *self, sim_block *block, int barrier, uint32_t waiting) {
    (void)self;
    CHK_BEGIN();
    if (!barrier)
        ((chk_block *)block->observed)->arrival.site = NULL;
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

const sim_observer chk_checker = {.guards_memory = true,
                                  .kernel = on_kernel,
                                  .failure = on_failure,
                                  .allocate = on_allocate,
                                  .free = on_free,
                                  .submit = on_submit,
                                  .order = on_order,
                                  .copy = on_copy,
                                  .launch_begin = on_launch_begin,
                                  .launch_end = on_launch_end,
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
