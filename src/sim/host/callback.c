/* Host functions in streams. They run one at a time, on a thread of the device's.
 *
 * For a checker each runs as late as it can: when the host waits for it. Until then, it cannot have
 * told the host anything, and it cannot have filled a buffer. But the host may be waiting for it
 * in a way that the device cannot see, such as on a condition variable. So a delay also ends when
 * the device has been idle for a while. That while shrinks each time it runs out, so a program that
 * does this often is hardly slowed. */
#include "sim/host/queue.h"
#include "sim/run/builtin.h"

/* In seconds. */
static const double BRIEF_PATIENCE = 0.1;
static const double LONG_PATIENCE = 2;

enum { DELAY_TICKS = 8, MOST_DELAY_TICKS = 20 * DELAY_TICKS };

static sim_device *const device = &sim_the_device;
static sim_callbacks *const callbacks = &sim_the_device.callbacks;

_Thread_local bool sim_is_in_callback;

static double brief_patience(void) {
    return BRIEF_PATIENCE / (1 + callbacks->brief_expiries);
}

void sim_release_callback(void) {
    if (!callbacks->ready.first || callbacks->is_running)
        return;
    callbacks->is_released = true;
    pthread_cond_signal(&device->has_calls);
}

static void delay(void) {
    int idle_ticks = 0;
    for (int ticks = 0; sim_gives_only_promises() && !callbacks->is_released;) {
        if (idle_ticks == DELAY_TICKS || ticks == MOST_DELAY_TICKS) {
            callbacks->brief_expiries++;
            return;
        }
        if (!sim_sleep_on(&device->has_calls, brief_patience() / DELAY_TICKS)) {
            ticks++;
            idle_ticks += sim_is_settled();
        }
    }
}

void *sim_callback_thread(void *unused) {
    sim_is_device_thread = true;
    sim_lock();
    for (;;) {
        while (!callbacks->ready.first)
            pthread_cond_wait(&device->has_calls, &device->lock);
        delay();
        sim_op *op = sim_ops_take(&callbacks->ready);
        callbacks->is_released = false;
        callbacks->is_running = true;
        SIM_ANNOUNCE(callback, sim_point_of(op));
        sim_unlock();
        sim_flush_output();
        sim_is_in_callback = true;
        op->function(op->data, op->stream->failure->code);
        sim_is_in_callback = false;
        sim_lock();
        callbacks->is_running = false;
        callbacks->finished++;
        sim_complete(op);
    }
    return unused;
}

bool sim_run_callback(sim_patience patience) {
    if (sim_is_device_thread || (!callbacks->ready.first && !callbacks->is_running))
        return false;
    bool is_brief = patience == SIM_BRIEFLY;
    double seconds = is_brief ? brief_patience() : LONG_PATIENCE / (1 + callbacks->long_expiries);
    double deadline = gs_now() + seconds;
    uint64_t finished = callbacks->finished;
    sim_release_callback();
    while (callbacks->finished == finished && gs_now() < deadline)
        sim_sleep_on(&device->has_changed, deadline - gs_now());
    if (callbacks->finished == finished) {
        callbacks->brief_expiries += is_brief;
        callbacks->long_expiries += !is_brief;
        return false;
    }
    sim_settle();
    return true;
}

/* By its arguments, or by a managed variable. */
static bool may_use_guardable(const sim_launch *launch) {
    const uint32_t parameter_bytes = launch->kernel->info.parameter_bytes;
    bool is_found = false;
    uint64_t word;
    for (uint32_t at = 0; !is_found && at + sizeof word <= parameter_bytes; at += sizeof word) {
        memcpy(&word, launch->parameters + at, sizeof word);
        sim_allocation *a = sim_allocation_at(word);
        is_found = sim_is_guardable(a);
        sim_allocation_release(a);
    }
    for (const sim_symbol *s = launch->kernel->program->symbols; s && !is_found; s = s->next)
        is_found = sim_is_guardable(s->allocation);
    return is_found;
}

/* A checker sees the host's accesses only to memory that work has used already. */
bool sim_must_run_at_once(const sim_op *op) {
    if (!sim_gives_only_promises() || (!callbacks->ready.first && !callbacks->is_running))
        return false;
    if (op->kind == SIM_COPY)
        return sim_is_guardable(op->held[0]) || sim_is_guardable(op->held[1]);
    return op->kind == SIM_LAUNCH && may_use_guardable(op->launch);
}

int gsim_stream_call(gsim_stream *stream, void (*function)(void *data, int fault), void *data) {
    sim_op *op = sim_op_make(SIM_HOST_CALL);
    if (!op)
        return sim_fail_memory();
    op->function = function;
    op->data = data;
    return sim_submit(stream, op);
}
