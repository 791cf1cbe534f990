/* The host's waits for the device. */
#include "sim/host/queue.h"
#include "sim/run/builtin.h"

#include <time.h>

enum { TICK_NANOSECONDS = 250000000, QUIET_SECONDS = 2 };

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

/* Waits until `is_over`. The device knows that it is waited for only if `is_final`. */
static void wait_until(bool (*is_over)(const void *), const void *what, bool is_final) {
    bool has_shown = false;
    if (is_final && !device->waiters++)
        device->waited_since = gs_now();
    while (!is_over(what)) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += TICK_NANOSECONDS;
        until.tv_sec += until.tv_nsec / 1000000000, until.tv_nsec %= 1000000000;
        bool is_tick = pthread_cond_timedwait(&device->has_changed, &device->lock, &until) != 0;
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
    const gsim_stream *stream;
    uint64_t count;
} goal;

static bool is_reached(const void *what) {
    const goal *g = what;
    return g->stream->completed >= g->count;
}

int sim_await(gsim_stream *stream, uint64_t count) {
    SIM_TRY(sim_check_may_wait());
    stream->references++;
    wait_until(is_reached, &(goal){stream, count}, true);
    SIM_ANNOUNCE(order, (sim_point){0}, (sim_point){stream->info.id, count});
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

int sim_await_all(void) {
    SIM_TRY(sim_check_may_wait());
    for (gsim_stream *stream = device->streams, *next; stream; stream = next) {
        stream->references++;
        if (stream->failure == &device->failure)
            sim_await(stream, stream->submitted);
        next = stream->next;
        sim_stream_release(stream);
    }
    return gsim_fault();
}

/* Only the host's own calls and copies could still be under way. */
static bool is_settled(const void *unused) {
    (void)unused;
    if (device->launches)
        return device->waiting_slices >= SIM_STALLED_SLICES;
    return !device->copies.first && !device->copying;
}

void sim_settle(void) {
    wait_until(is_settled, NULL, false);
}

void gsim_drain(void) {
    sim_lock();
    if (!sim_is_device_thread)
        sim_settle();
    sim_unlock();
    sim_flush_output();
}

void gsim_reset(void) {
    sim_lock();
    sim_await_all();
    device->failure.code = GSIM_OK;
    sim_unlock();
    sim_free_all();
    sim_programs_restore();
}
