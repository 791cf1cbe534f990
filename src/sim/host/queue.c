/* The order in which work starts. */
#include "sim/host/queue.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_CHILDREN = 1 << 17,
    MAX_QUEUED = 1 << 14,
    MAX_LAUNCHES = 128 /* that run at once, as on a GPU */
};

#define EMPTY_LIST(list) [list] = TAILQ_HEAD_INITIALIZER(sim_the_device.lists[list])

sim_device sim_the_device = {.lock = PTHREAD_MUTEX_INITIALIZER,
                             .has_work = PTHREAD_COND_INITIALIZER,
                             .has_calls = PTHREAD_COND_INITIALIZER,
                             .has_changed = PTHREAD_COND_INITIALIZER,
                             .is_unobserved = PTHREAD_COND_INITIALIZER,
                             .lists = {EMPTY_LIST(SIM_BUSY), EMPTY_LIST(SIM_WOKEN),
                                       EMPTY_LIST(SIM_UNWAITED), EMPTY_LIST(SIM_UNFOLLOWED)}};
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
    if (op->staged)
        device->staged_bytes -= op->staged_bytes;
    free(op->staged);
    free(op);
}

static void add_ready(sim_ops *list, sim_op *op) {
    *(list->first ? &list->last->next_ready : &list->first) = op;
    list->last = op;
}

sim_op *sim_ops_take(sim_ops *ready) {
    sim_op *op = ready->first;
    if (op) {
        ready->first = op->next_ready;
        op->next_ready = NULL;
    }
    return op;
}

/* What a launch has queued comes right after it, and the last of that stands for it. */
static void adopt(sim_op *parent) {
    sim_op *before = parent;
    sim_op *child;
    while ((child = sim_ops_take(&parent->children)) || (child = sim_ops_take(&parent->tails))) {
        child->stream = parent->stream;
        child->next = before->next;
        child->is_counted = before->is_counted;
        before->is_counted = false;
        before = before->next = child;
    }
    if (parent->stream->last == parent)
        parent->stream->last = before;
}

/* Has the op's stream try again to start it. */
static void unpark(sim_op *op) {
    op->is_parked = false;
    sim_list_add(SIM_WOKEN, op->stream);
}

static void retire(sim_op *op) {
    gsim_stream *stream = op->stream;
    adopt(op);
    stream->first = op->next;
    stream->completed += op->is_counted;
    device->children -= op->is_child;
    sim_op_destroy(op);
    while (stream->followers.first && stream->completed >= stream->least_needed)
        unpark(sim_ops_take(&stream->followers));
    if (stream->first) {
        sim_list_add(SIM_WOKEN, stream);
        return;
    }
    /* Only an observer cares what waits for work that is done. */
    if (!sim_observing) {
        sim_list_remove(SIM_UNWAITED, stream);
        sim_list_remove(SIM_UNFOLLOWED, stream);
    }
    sim_list_remove(SIM_BUSY, stream);
}

/* If the op cannot start yet, puts it where it will be found when it can. */
static bool park(sim_op *op) {
    gsim_stream *other = op->other;
    if (other && other->completed < op->count) {
        if (!other->followers.first || op->count < other->least_needed)
            other->least_needed = op->count;
        add_ready(&other->followers, op);
        op->is_parked = true;
    } else if (op->kind == SIM_LAUNCH && device->launch_count == MAX_LAUNCHES) {
        add_ready(&device->late_launches, op);
        op->is_parked = true;
    }
    return op->is_parked;
}

/* Starts the op, unless it has to wait. True if that is all there is to it. */
static bool start(sim_op *op) {
    if (op->is_started || op->is_parked || park(op))
        return false;
    if (op->kind == SIM_LAUNCH && !op->stream->failure->code && !sim_launch_begin(op->launch))
        sim_set_failure(op->stream->failure, GSIM_OUT_OF_MEMORY, "out of host memory for a launch");
    op->is_started = true;
    if (op->kind == SIM_HOST_CALL) {
        device->chores++;
        add_ready(&device->callbacks.ready, op);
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
        device->launch_count++;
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

/* Starts all that can start. */
static void pump(void) {
    for (;;) {
        gsim_stream *stream = TAILQ_FIRST(&device->lists[SIM_WOKEN]);
        if (stream) {
            sim_op *op = stream->first;
            sim_list_remove(SIM_WOKEN, stream);
            if (op && start(op))
                retire(op);
        } else if (device->late_launches.first && device->launch_count < MAX_LAUNCHES) {
            unpark(sim_ops_take(&device->late_launches));
        } else {
            break;
        }
    }
    pthread_cond_broadcast(&device->has_changed);
}

void sim_complete(sim_op *op) {
    if (op->kind == SIM_LAUNCH)
        device->launch_count--;
    else
        device->chores--;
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

static void note_new_work(gsim_stream *stream) {
    stream->submitted++;
    if (stream->failure == &device->failure)
        sim_list_add(SIM_UNWAITED, stream);
    if (stream != device->default_stream && !(stream->info.flags & SIM_NON_BLOCKING))
        sim_list_add(SIM_UNFOLLOWED, stream);
}

static void append(gsim_stream *stream, sim_op *op) {
    op->stream = stream;
    op->is_counted = true;
    *(stream->first ? &stream->last->next : &stream->first) = op;
    stream->last = op;
    sim_list_add(SIM_BUSY, stream);
    sim_list_add(SIM_WOKEN, stream);
    note_new_work(stream);
}

static int append_follow(gsim_stream *stream, gsim_stream *other, uint64_t count) {
    sim_op *op = sim_op_make(SIM_FOLLOW);
    if (!op)
        return sim_fail_memory();
    op->other = other;
    op->count = count;
    other->references++;
    append(stream, op);
    return GSIM_OK;
}

/* It counts as a piece of work even if there is nothing to wait for. */
int sim_follow(gsim_stream *stream, gsim_stream *other, uint64_t count) {
    SIM_TRY(append_follow(stream, other, count));
    SIM_ANNOUNCE(order, sim_point_in(stream, stream->submitted), sim_point_in(other, count));
    pump();
    return GSIM_OK;
}

int sim_follow_implicitly(gsim_stream *stream) {
    gsim_stream *legacy = device->default_stream;
    if (stream->info.flags & SIM_NON_BLOCKING || !legacy)
        return GSIM_OK;
    if (stream != legacy && stream->default_followed < legacy->submitted) {
        stream->default_followed = legacy->submitted;
        return sim_follow(stream, legacy, legacy->submitted);
    }
    while (stream == legacy && !TAILQ_EMPTY(&device->lists[SIM_UNFOLLOWED])) {
        gsim_stream *blocking = TAILQ_FIRST(&device->lists[SIM_UNFOLLOWED]);
        SIM_TRY(sim_follow(legacy, blocking, blocking->submitted));
        sim_list_remove(SIM_UNFOLLOWED, blocking);
    }
    return GSIM_OK;
}

int sim_follow_unobserved(gsim_stream *stream) {
    gsim_stream *busy;
    TAILQ_FOREACH(busy, &device->lists[SIM_BUSY], links[SIM_BUSY]) {
        if (busy != stream && busy->failure == stream->failure)
            SIM_TRY(append_follow(stream, busy, busy->submitted));
    }
    return GSIM_OK;
}

static void announce(const sim_op *op) {
    sim_host_stack stack;
    sim_work work = {.launch = op->launch,
                     .copy = op->kind == SIM_COPY ? &op->copy : NULL,
                     .allocated = op->kind == SIM_ALLOCATE ? op->held[0] : NULL,
                     .freed = op->kind == SIM_FREE ? op->held[0] : NULL,
                     .rule = op->rule};
    SIM_ANNOUNCE(submit, sim_point_in(op->stream, op->stream->submitted), &work,
                 sim_capture_host(&stack));
}

int sim_enqueue(gsim_stream *stream, sim_op *op) {
    bool needs_thread = op->kind == SIM_LAUNCH || op->kind == SIM_HOST_CALL ||
                        (op->kind == SIM_COPY && !op->is_callers);
    int result = sim_failed(stream->failure);
    if (!result && needs_thread)
        result = sim_hire(op->kind == SIM_HOST_CALL);
    /* On a GPU, an allocation in the default stream does not order the blocking streams. */
    if (!result && op->kind != SIM_ALLOCATE)
        result = sim_follow_implicitly(stream);
    if (result) {
        sim_op_destroy(op);
        return result;
    }
    append(stream, op);
    announce(op);
    pump();
    return GSIM_OK;
}

int sim_submit(gsim_stream *stream, sim_op *op) {
    sim_lock();
    /* A full queue holds the host back, as a GPU's does. */
    bool is_full = stream->submitted - stream->completed > MAX_QUEUED;
    bool is_urgent = sim_must_run_at_once(op);
    int result = sim_enqueue(stream, op);
    if (!result && (sim_is_serial() || is_full) && !sim_is_device_thread)
        sim_settle();
    while (!result && is_urgent && stream->first && sim_run_callback(SIM_BRIEFLY))
        continue;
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

void sim_drop_queues(void) {
    device->callbacks = (sim_callbacks){0};
    device->copies = (sim_ops){0};
    device->late_launches = (sim_ops){0};
    device->launches = NULL;
    device->launch_count = 0;
    device->chores = 0;
    device->copying = 0;
    while (!TAILQ_EMPTY(&device->lists[SIM_BUSY])) {
        gsim_stream *stream = TAILQ_FIRST(&device->lists[SIM_BUSY]);
        sim_set_failure(stream->failure, GSIM_INITIALIZATION,
                        "the process forked while the device was at work");
        stream->first = NULL;
        stream->followers = (sim_ops){0};
        stream->completed = stream->submitted;
        sim_list_remove(SIM_BUSY, stream);
    }
}
