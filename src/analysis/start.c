#include "analysis/start.h"

#include "analysis/checks.h"
#include "analysis/lifetime.h"
#include "analysis/profiler.h"
#include "analysis/tracer.h"
#include "report/ledger.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The command's, to which the end of a program's own check goes back. */
static const sim_observer *outer_observer;
static chk_settings outer_options;
static bool checks, profiles;

static uint64_t inherited, allocated_before; /* counts of allocations that are not to be leaks */
static bool wants_leaks;

bool chk_is_attached;

/* TRANSITIONAL: makes it the only observer. */
static void sim_observe(const sim_observer *observer, bool wants_debug_code) {
    static sim_observer attached;
    sim_detach(gsim_process_device(), &attached);
    chk_is_attached = observer && observer->protects_host_views;
    if (!observer)
        return;
    attached = *observer;
    attached.wants_debug_code = wants_debug_code;
    sim_attach(gsim_process_device(), &attached);
}

static void close_findings(bool with_leaks, uint64_t earlier_allocations) {
    CHK_BEGIN();
    if (with_leaks && !gsim_fault(gsim_process_device()))
        chk_report_leaks(earlier_allocations);
    chk_close_findings();
}

/* The child has a journal of its own, and its parent answers for what came before. */
static void after_fork(void) {
    inherited = chk_allocation_count();
    chk_disown_findings();
    chk_disown_counts();
}

__attribute__((constructor)) static void start(void) {
    const char *mode = report_ledger_open();
    if (!mode)
        return;
    report_journal_open();
    checks = strstr(mode, "check");
    profiles = strstr(mode, "profile");
    const sim_observer *profiler = profiles ? &chk_profiler : NULL;
    const sim_observer *tracer = strstr(mode, "trace") ? &chk_tracer : NULL;
    outer_observer =
        chk_watch_lifetime(checks ? chk_checker_with(profiler, tracer) : &chk_profiler);
    outer_options = chk_options = (chk_settings){strstr(mode, "strict"), strstr(mode, "optimize")};
    pthread_atfork(NULL, NULL, after_fork);
    sim_observe(outer_observer, checks && !outer_options.is_optimised);
}

/* This comes after the program's own destructors, which may free its memory. */
__attribute__((destructor)) static void finish(void) {
    if (!outer_observer)
        return;
    sim_hold_events(gsim_process_device());
    if (checks && !chk_options.report)
        close_findings(true, inherited);
    if (profiles)
        chk_flush_counts();
    chk_end_lifetime();
    sim_release_events(gsim_process_device());
}

static void change(const sim_observer *observer, chk_settings options) {
    chk_options = options;
    if (observer || chk_has_failed)
        return;
    chk_forget();
    chk_forget_allocations();
}

gs_status chk_begin(report *r, bool is_optimised, bool finds_leaks) {
    pthread_mutex_lock(&lock);
    gs_status status =
        chk_options.report ? gs_fail(GS_ERROR_INVALID, "a check has begun and not ended")
        : chk_has_failed   ? gs_fail_memory()
        : profiles         ? gs_fail(GS_ERROR_UNSUPPORTED,
                                     "a program that is being profiled cannot be checked too")
                           : GS_OK;
    if (status == GS_OK) {
        sim_observe(&chk_checker, !is_optimised);
        sim_hold_events(gsim_process_device());
        close_findings(false, 0);
        change(&chk_checker, (chk_settings){r->is_strict, is_optimised, r});
        allocated_before = chk_allocation_count();
        wants_leaks = finds_leaks;
        sim_release_events(gsim_process_device());
    }
    pthread_mutex_unlock(&lock);
    return status;
}

gs_status chk_end(report **r) {
    pthread_mutex_lock(&lock);
    if ((*r = chk_options.report)) {
        sim_observe(outer_observer, checks && !outer_options.is_optimised);
        sim_hold_events(gsim_process_device());
        close_findings(wants_leaks, allocated_before);
        change(outer_observer, outer_options);
        sim_release_events(gsim_process_device());
    }
    pthread_mutex_unlock(&lock);
    return !*r              ? gs_fail(GS_ERROR_INVALID, "no check has begun")
           : chk_has_failed ? gs_fail_memory()
                            : GS_OK;
}
