#include "analysis/host_events.h"

#include "analysis/calls.h"
#include "analysis/checks.h"
#include "analysis/copies.h"
#include "analysis/pool.h"
#include "analysis/written.h"

static int running;               /* launches */
static sim_point latest_callback; /* that has begun */

/* Work that the simulator cannot do might have written anything. What then looks undefined is not
 * the program's fault. The check fails anyway. */
static void presume_written(void) {
    for (chk_memory *m = chk_first_allocation(); m; m = m->later)
        if (m->undefined_chunks)
            chk_reset_written(m, true);
}

void chk_on_kernel(void *self, const char *symbol, const char *refusal) {
    (void)self;
    CHK_BEGIN();
    chk_note_kernel(symbol, refusal, false);
    if (refusal)
        presume_written();
}

void chk_on_failure(void *self, int code, const char *cause, const char *help,
                    const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    chk_report_failure(code, cause, help, chk_host_call_at(host));
    if (code == GSIM_NOT_SUPPORTED)
        presume_written();
    chk_flush_findings();
}

void chk_on_unchecked_launch(void *self, const gsim_kernel *kernel, int threads, const char *reason,
                             const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    chk_report_unchecked_launch(kernel->name, threads, reason,
                                chk_host_call_at(host ? host : &(sim_host_stack){0}));
    chk_flush_findings();
}

void chk_on_polled(void *self, unsigned failures, const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    chk_withdraw_failures(GSIM_NOT_READY, chk_host_call_at(host), failures);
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
    a->observed = NULL;
    a->is_being_freed = true;
    m->freed = m->freed.by_host ? m->freed : moment_of(host, a);
    if (m->freed_in.stream)
        chk_check_queued_free(m);
    chk_drop_guards(m);
    chk_freed(m);
    chk_flush_findings();
}

void chk_forget(void) {
    chk_lift_guards(true);
    chk_forget_stamps();
    chk_forget_flags();
    chk_return_borrowed();
    chk_streams_forget();
}

void chk_on_submit(void *self, sim_point point, const sim_submission *work,
                   const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    if (!running && chk_streams_are_full())
        chk_forget();
    chk_host_call *call = chk_host_call_at(host ? host : &(sim_host_stack){0});
    chk_step step = chk_streams_submit(point, call, work->rule);
    if (work->allocated)
        chk_record_of(work->allocated)->allocated_in = step;
    chk_memory *freed = work->freed ? work->freed->observed : NULL;
    if (freed) {
        freed->freed.by_host = call;
        freed->freed_in = point;
    }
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

bool chk_on_host_knows(void *self, sim_point point) {
    (void)self;
    return chk_has_failed || chk_host_knows_point(point);
}

void chk_on_unpromised(void *self, sim_point point, const sim_wait_rule *rule,
                       const sim_host_stack *host) {
    (void)self;
    CHK_BEGIN();
    if (host)
        chk_note_unpromised(point, (chk_unpromised){.call = chk_host_call_at(host), .rule = rule});
}

/* Once it runs, a callback may tell the rest of the host of all that came before it. */
void chk_on_callback(void *self, sim_point point) {
    (void)self;
    CHK_BEGIN();
    latest_callback = point;
    chk_streams_order((sim_point){0}, point);
    chk_lift_guards(false);
}

void chk_on_late_source(void *self, sim_point point) {
    (void)self;
    CHK_BEGIN();
    chk_report_late_source(chk_call_at(point), chk_call_at(latest_callback));
    chk_flush_findings();
}

void chk_on_copy(void *self, sim_point point, const gsim_copy *copy) {
    (void)self;
    CHK_BEGIN();
    chk_check_copy(point, copy);
    chk_raise_guards();
    chk_flush_findings();
}

void chk_on_launch_begin(void *self, sim_point point, sim_launch *launch) {
    (void)self;
    CHK_BEGIN();
    chk_work *work = launch->observed = chk_work_begin(point, launch->block_count);
    const chk_path *path = chk_kernel_path(launch->kernel);
    work->kernel = path->kernel;
    work->swaps = path->swaps;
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
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    SIM_EACH_LANE(lane, mask) {
        uint64_t address = v->access->addresses[lane];
        low = address < low ? address : low;
        high = address > high ? address : high;
    }
    v->work->signals_host |= v->site->access & SIM_WRITES && v->site->order;
    if (v->memory->can_be_guarded)
        chk_note_touch(v->memory, v->work, low, high + v->access->instruction->size,
                       v->site->access & SIM_WRITES);
}
