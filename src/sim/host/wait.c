/* The host's waits for the device. */
#include "sim/host/queue.h"
#include "sim/run/builtin.h"

#include <stdlib.h>
#include <time.h>

enum { NANOSECONDS = 1000000000, QUIET_SECONDS = 2 };
static const double TICK_SECONDS = 0.25;

static sim_device *const device = &sim_the_device;

int sim_failed(const sim_failure *failure) {
    int code = failure->code;
    if (code)
        sim_flush_output();
    return code ? sim_fail(code, "%s", failure->message) : GSIM_OK;
}

int gsim_fault(void) {
    return sim_failed(&device->failure);
}

void gsim_show_progress(gsim_progress *show) {
    sim_lock();
    device->show_progress = show;
    sim_unlock();
}

int sim_check_may_wait(void) {
    return sim_is_device_thread
               ? sim_fail(GSIM_NOT_PERMITTED, "a stream's callback may not wait for the device")
               : GSIM_OK;
}

bool sim_sleep_on(pthread_cond_t *condition, double seconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t nanoseconds = until.tv_nsec + (int64_t)(seconds > 0 ? seconds * NANOSECONDS : 0);
    until.tv_sec += nanoseconds / NANOSECONDS;
    until.tv_nsec = nanoseconds % NANOSECONDS;
    return pthread_cond_timedwait(condition, &device->lock, &until) == 0;
}

bool sim_is_settled(void) {
    if (device->launches)
        return device->waiting_slices >= SIM_STALLED_SLICES;
    return !device->copies.first && !device->copying;
}

/* Waits until `is_over`. The device knows that it is waited for only if `is_final`. */
static void wait_until(bool (*is_over)(const void *), const void *what, bool is_final) {
    bool has_shown = false;
    if (is_final && !device->waiters++)
        device->waited_since = gs_now();
    while (!is_over(what)) {
        if (is_final && sim_is_settled())
            sim_release_callback();
        bool is_tick = !sim_sleep_on(&device->has_changed, TICK_SECONDS);
        const sim_launch *launch = device->launches;
        if (is_tick && launch && device->show_progress &&
            gs_now() - launch->began > QUIET_SECONDS) {
            device->show_progress(launch->kernel->name, launch->finished, launch->block_count);
            has_shown = true;
        }
    }
    device->waiters -= is_final;
    if (has_shown)
        device->show_progress(NULL, 0, 0);
}

typedef struct goal {
    gsim_stream *stream;
    uint64_t count;
} goal;

static bool is_reached(const void *what) {
    const goal *g = what;
    return g->stream->completed >= g->count;
}

void sim_tell_awaited(gsim_stream *stream, uint64_t count) {
    SIM_ANNOUNCE(order, (sim_point){0}, sim_point_in(stream, count));
    if (count < stream->submitted)
        return;
    stream->refusals = (sim_refusals){0};
    sim_list_remove(SIM_UNFOLLOWED, stream);
    sim_list_remove(SIM_UNWAITED, stream);
}

int sim_await(gsim_stream *stream, uint64_t count) {
    SIM_TRY(sim_check_may_wait());
    stream->references++;
    wait_until(is_reached, &(goal){stream, count}, true);
    sim_tell_awaited(stream, count);
    sim_flush_output();
    int result = sim_failed(stream->failure);
    sim_stream_release(stream);
    return result;
}

static bool has_started(const void *op) {
    return ((const sim_op *)op)->is_started;
}

int sim_await_start(const sim_op *op) {
    wait_until(has_started, op, true);
    return sim_failed(op->stream->failure);
}

/* The work that the list's streams have now, with a reference to each. Other threads may add more
 * during a wait. */
static goal *list_goals(sim_stream_list list, size_t *count) {
    gsim_stream *stream;
    size_t length = 0;
    TAILQ_FOREACH(stream, &device->lists[list], links[list]) {
        length++;
    }
    goal *goals = malloc((length + 1) * sizeof *goals);
    *count = 0;
    TAILQ_FOREACH(stream, &device->lists[list], links[list]) {
        if (goals && stream->failure == &device->failure) {
            stream->references++;
            goals[(*count)++] = (goal){stream, stream->submitted};
        }
    }
    return goals;
}

int sim_await_all(const sim_wait_rule *rule) {
    SIM_TRY(sim_check_may_wait());
    bool is_promised = rule->promised == SIM_WAITS_FOR_DEVICE;
    size_t count;
    goal *goals = list_goals(is_promised ? SIM_UNWAITED : SIM_BUSY, &count);
    if (!goals)
        return sim_fail_memory();
    for (const goal *g = goals; g < goals + count; g++)
        wait_until(is_reached, g, true);
    /* Not before, or a callback that ran meanwhile would seem to come after the other streams. */
    for (const goal *g = goals; g < goals + count; g++) {
        if (is_promised)
            sim_tell_awaited(g->stream, g->count);
        sim_stream_release(g->stream);
    }
    free(goals);
    sim_host_stack stack;
    if (!is_promised && !TAILQ_EMPTY(&device->lists[SIM_UNWAITED]))
        SIM_ANNOUNCE(unpromised, (sim_point){0}, rule, sim_capture_host(&stack));
    sim_flush_output();
    return gsim_fault();
}

int gsim_device_wait(gsim_call call) {
    sim_lock();
    int result = sim_await_all(sim_find_wait_rule(call, SIM_NO_MEMORY, SIM_NO_MEMORY));
    sim_unlock();
    return result;
}

static bool is_settled(const void *unused) {
    (void)unused;
    return sim_is_settled();
}

void sim_settle(void) {
    wait_until(is_settled, NULL, false);
}

void gsim_drain(void) {
    sim_lock();
    if (!sim_is_device_thread)
        sim_settle();
    while (sim_gives_only_promises() && sim_run_callback(SIM_PATIENTLY))
        continue;
    sim_unlock();
    sim_flush_output();
}

void gsim_reset(void) {
    gsim_device_wait(GSIM_CALL_WAIT_ALL);
    sim_lock();
    device->failure.code = GSIM_OK;
    sim_destroy_events();
    sim_destroy_streams();
    sim_unlock();
    sim_free_all();
    sim_programs_restore();
    sim_restore_limits();
}
