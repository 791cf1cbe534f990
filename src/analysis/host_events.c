#include "analysis/host_events.h"

#include "analysis/checks.h"
#include "analysis/written.h"

static int running; /* launches */

void chk_on_kernel(void *self, const char *symbol, const char *refusal) {
    (void)self;
    CHK_BEGIN();
    chk_note_kernel(symbol, refusal, false);
}

void chk_on_failure(void *self, int code, const char *cause, const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    chk_report_failure(code, cause, chk_host_call_at(host));
    chk_flush_findings();
}

static chk_moment moment_of(const sim_host_stack *host, const sim_allocation *a) {
    sim_warp *w = !host && a->memory == GSIM_HEAP ? chk_in_builtin : NULL;
    return (chk_moment){chk_host_call_at(host),
                        w ? chk_site_at(w, w->frame, w->current)->trail : NULL};
}

void chk_on_allocate(void *self, sim_allocation *a, const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    chk_memory *m = chk_allocated(a, true);
    m->allocated = moment_of(host, a);
    if (host)
        chk_catch_faults();
}

void chk_on_free(void *self, sim_allocation *a, const sim_host_stack *host) {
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
void chk_on_submit(void *self, sim_point point, const sim_work *work, const sim_host_stack *host) {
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

void chk_on_order(void *self, sim_point at, sim_point point) {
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

void chk_on_copy(void *self, sim_point point, const gsim_copy *copy) {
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

void chk_on_launch_begin(void *self, sim_point point, sim_launch *launch) {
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

void chk_on_launch_end(void *self, const sim_launch *launch) {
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

void chk_note_host_memory(const chk_visit *v, uint32_t mask) {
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
