/* An observer that keeps the process's entry in the ledger up to date. See lifetime.h. */
#include "analysis/lifetime.h"

#include "report/ledger.h"
#include "sim/observer.h"

#include <signal.h>

static struct {
    sim_observer observer;
    gsim_device *device; /* NULL under no command */
    atomic_bool has_ended;
} life;

/* It takes no lock, which an interrupted thread may hold. A command that has not started is always
 * behind one that has. */
static bool is_device_at_work(void) {
    return life.device && sim_is_busy(life.device);
}

static bool leave_as(report_entry_kind kind) {
    return report_ledger_leave(is_device_at_work() ? REPORT_ENTRY_UNFINISHED : kind);
}

/* In `program | head`, this is the usual way for the program to end. The handler runs once, and the
 * signal then does what it would have done. */
static void on_broken_pipe(int number) {
    leave_as(REPORT_ENTRY_BROKEN_PIPE);
    raise(number);
}

static void catch_broken_pipe(void) {
    const struct sigaction action = {.sa_handler = on_broken_pipe, .sa_flags = SA_RESETHAND};
    struct sigaction current;
    if (sigaction(SIGPIPE, NULL, &current) == 0 && current.sa_handler == SIG_DFL)
        sigaction(SIGPIPE, &action, NULL);
}

void gs_private_process_join(void) {
    if (life.device && !life.has_ended && report_ledger_join())
        catch_broken_pipe();
}

bool gs_private_process_leave(void) {
    return leave_as(REPORT_ENTRY_FREE);
}

void gs_private_process_dismiss(int process) {
    report_ledger_dismiss(process);
}

void gs_private_process_note_runtime(void) {
    report_ledger_note(REPORT_ENTRY_NVIDIA_RUNTIME, 0);
}

void ana_end_lifetime(void) {
    life.has_ended = true;
    report_ledger_leave(REPORT_ENTRY_FREE);
}

/* A forked child, or a program on the library alone, joins only when it uses the device itself. */
static void on_allocate(void *self, sim_allocation *allocation, const sim_host_stack *host) {
    (void)self;
    (void)allocation;
    if (host)
        gs_private_process_join();
}

static void on_submit(void *self, sim_point point, const sim_submission *submission,
                      const sim_host_stack *host) {
    (void)self;
    (void)point;
    (void)submission;
    (void)host;
    gs_private_process_join();
}

bool ana_watch_lifetime(gsim_device *device) {
    life.device = device;
    life.observer = (sim_observer){.allocate = on_allocate, .submit = on_submit};
    return sim_attach(device, &life.observer);
}
