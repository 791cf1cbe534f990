/* The order in which work starts. */
#include "sim/host/queue.h"

#include <stdio.h>
#include <stdlib.h>

enum { NON_BLOCKING = 1, MAX_CHILDREN = 1 << 17, MAX_QUEUED = 1 << 14 };

sim_device sim_the_device = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                             PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER,
                             PTHREAD_COND_INITIALIZER};
static sim_device *const device = &sim_the_device;

sim_op *sim_op_make(sim_op_kind kind) {
    sim_op *op = calloc(1, sizeof *op);
    if (op)
        op->kind = kind;
    return op;
}

void sim_op_destroy(sim_op *op) {
    if (op->launch)
        sim_launch_destroy(op->launch);
    if (op->other)
        sim_stream_release(op->other);
    if (op->event)
        sim_event_reach(op->event);
    if (op->kind == SIM_FREE)
        sim_free(op->held[0]);
    sim_allocation_release(op->held[0]);
    sim_allocation_release(op->held[1]);
    free(op->staged);
    free(op);
}

static void add_ready(sim_ops *list, sim_op *op) {
    *(list->first ? &list->last->next_ready : &list->first) = op;
    list->last = op;
}

sim_op *sim_ops_take(sim_ops *ready) {
    sim_op *op = ready->first;
    if (op)
        ready->first = op->next_ready, op->next_ready = NULL;
    return op;
}

/* What a launch has queued comes right after it, and the last of that stands for it. */
static void adopt(sim_op *parent) {
    sim_op *before = parent, *child;
    while ((child = sim_ops_take(&parent->children)) || (child = sim_ops_take(&parent->tails))) {
        child->stream = parent->stream, child->next = before->next;
        child->is_counted = before->is_counted, before->is_counted = false;
        before = before->next = child;
    }
    if (parent->stream->last == parent)
        parent->stream->last = before;
}

static void retire(sim_op *op) {
    gsim_stream *stream = op->stream;
    adopt(op);
    stream->first = op->next;
    stream->completed += op->is_counted;
    device->children -= op->is_child;
    sim_op_destroy(op);
    if (!stream->first)
        sim_stream_release(stream);
}

/* Starts the op, unless it has to wait. True if that is all there is to it. */
static bool start(sim_op *op) {
    if (op->is_started || (op->other && op->other->completed < op->count))
        return false;
    if (op->kind == SIM_LAUNCH && !op->stream->failure->code && !sim_launch_begin(op->launch))
        sim_set_failure(op->stream->failure, GSIM_OUT_OF_MEMORY, "out of host memory for a launch");
    op->is_started = true;
    if (op->kind == SIM_HOST_CALL) {
        device->chores++;
        add_ready(&device->calls, op);
        pthread_cond_signal(&device->has_calls);
        return false;
    }
    if (!op->is_callers &&
        (op->stream->failure->code || (op->kind != SIM_LAUNCH && op->kind != SIM_COPY)))
        return true;
    if (op->kind == SIM_LAUNCH) {
        sim_launch **link = &device->launches;
        while (*link)
            link = &(*link)->next;
        *link = op->launch;
        device->waiting_slices = 0;
    } else {
        device->chores++;
        if (op->is_callers)
            return false;
        add_ready(&device->copies, op);
    }
    pthread_cond_signal(&device->has_work);
    return false;
}

static void pump(void) {
    for (gsim_stream *stream = device->streams; stream;) {
        if (stream->first && start(stream->first)) {
            retire(stream->first);
            stream = device->streams;
        } else {
            stream = stream->next;
        }
    }
    pthread_cond_broadcast(&device->has_changed);
}

void sim_complete(sim_op *op) {
    device->chores -= op->kind != SIM_LAUNCH;
    sim_watch_progress();
    retire(op);
    pump();
}

void sim_set_failure(sim_failure *failure, int code, const char *message) {
    if (failure->code)
        return;
    snprintf(failure->message, sizeof failure->message, "%s", message);
    failure->code = code;
    for (sim_launch *launch = device->launches; launch; launch = launch->next)
        if (launch->op->stream->failure == failure)
            launch->is_stopped = true;
    pthread_cond_broadcast(&device->has_work);
}

static void append(gsim_stream *stream, sim_op *op) {
    op->stream = stream, op->is_counted = true;
    stream->references += !stream->first;
    *(stream->first ? &stream->last->next : &stream->first) = op;
    stream->last = op;
    stream->submitted++;
}

/* It counts as a piece of work even if there is nothing to wait for. */
int sim_follow(gsim_stream *stream, gsim_stream *other, uint64_t count) {
    SIM_ANNOUNCE(order, (sim_point){stream->info.id, stream->submitted + 1},
                 (sim_point){other->info.id, count});
    if (other->completed >= count && !stream->first) {
        stream->completed = ++stream->submitted;
        return GSIM_OK;
    }
    sim_op *op = sim_op_make(SIM_FOLLOW);
    if (!op)
        return sim_fail_memory();
    op->other = other, op->count = count;
    other->references++;
    append(stream, op);
    return GSIM_OK;
}

/* The default stream and every blocking stream wait for each other. */
int sim_follow_implicitly(gsim_stream *stream) {
    gsim_stream *chief = device->default_stream;
    if (stream->info.flags & NON_BLOCKING || !chief)
        return GSIM_OK;
    if (stream != chief && stream->default_followed < chief->submitted)
        SIM_TRY(sim_follow(stream, chief, stream->default_followed = chief->submitted));
    for (gsim_stream *each = device->streams; stream == chief && each; each = each->next)
        if (each != chief && !(each->info.flags & NON_BLOCKING) &&
            each->followed_by_default < each->submitted)
            SIM_TRY(sim_follow(chief, each, each->followed_by_default = each->submitted));
    return GSIM_OK;
}

int sim_enqueue(gsim_stream *stream, sim_op *op) {
    sim_host_stack stack;
    bool needs_thread = op->kind == SIM_LAUNCH || op->kind == SIM_HOST_CALL ||
                        (op->kind == SIM_COPY && !op->is_callers);
    int result = sim_failed(stream->failure);
    if (!result && needs_thread)
        result = sim_hire(op->kind == SIM_HOST_CALL);
    if (!result)
        result = sim_follow_implicitly(stream);
    if (result) {
        sim_op_destroy(op);
        return result;
    }
    append(stream, op);
    sim_work work = {op->launch, op->kind == SIM_COPY ? &op->copy : NULL,
                     op->kind == SIM_FREE ? op->held[0] : NULL, op->kind == SIM_HOST_CALL};
    SIM_ANNOUNCE(submit, (sim_point){stream->info.id, stream->submitted}, &work,
                 sim_capture_host(&stack));
    pump();
    return GSIM_OK;
}

int sim_submit(gsim_stream *stream, sim_op *op) {
    sim_lock();
    /* A full queue holds the host back, as a GPU's does. */
    bool is_full = stream->submitted - stream->completed > MAX_QUEUED;
    int result = sim_enqueue(stream, op);
    if (!result && (sim_is_serial() || is_full) && !sim_is_device_thread)
        sim_settle();
    sim_unlock();
    return result;
}

int sim_submit_child(sim_launch *parent, sim_op *op, bool is_tail) {
    if (sim_observing)
        sim_release_events();
    sim_lock();
    bool has_room = device->children < MAX_CHILDREN;
    op->is_child = true;
    device->children += has_room;
    if (has_room)
        add_ready(is_tail ? &parent->op->tails : &parent->op->children, op);
    else
        sim_op_destroy(op);
    sim_unlock();
    if (sim_observing)
        sim_hold_events();
    return has_room ? GSIM_OK : GSIM_PENDING_LAUNCHES;
}
