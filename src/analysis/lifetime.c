#include "analysis/lifetime.h"

#include "report/ledger.h"
#include "sim/observer.h"

#include <signal.h>

/* TRANSITIONAL */
#undef SIM_TELL
#define SIM_TELL(observer, event, ...)                                                             \
    do {                                                                                           \
        if ((observer) && (observer)->event)                                                       \
            (observer)->event((observer)->self, __VA_ARGS__);                                      \
    } while (0)

static struct {
    const sim_observer *inner; /* NULL under no command */
    sim_observer outer;
    bool has_ended;
} life;

/* It reads without the device's lock, which an interrupted thread may hold. Work that has not
 * started is always behind some that has. */
static bool is_device_at_work(void) {
    return sim_is_busy(gsim_process_device());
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
    if (life.inner && !life.has_ended && report_ledger_join())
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

void chk_end_lifetime(void) {
    life.has_ended = true;
    report_ledger_leave(REPORT_ENTRY_FREE);
}

/* A forked child, or a program on the library alone, joins only when it uses the device itself. */
static void on_allocate(void *self, sim_allocation *allocation, const sim_host_stack *host) {
    (void)self;
    if (host)
        gs_private_process_join();
    SIM_TELL(life.inner, allocate, allocation, host);
}

static void on_submit(void *self, sim_point point, const sim_submission *work,
                      const sim_host_stack *host) {
    (void)self;
    gs_private_process_join();
    SIM_TELL(life.inner, submit, point, work, host);
}

const sim_observer *chk_watch_lifetime(const sim_observer *observer) {
    life.inner = observer;
    life.outer = *observer;
    life.outer.allocate = on_allocate;
    life.outer.submit = on_submit;
    return &life.outer;
}
