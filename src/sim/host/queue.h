/* Streams of work, and the threads that do it. One lock guards all that is here. */
#ifndef GS_SIM_HOST_QUEUE_H
#define GS_SIM_HOST_QUEUE_H

#include "sim/observer.h"

#include <sys/queue.h>

enum { SIM_NON_BLOCKING = 1 }; /* a stream's flag: it ignores the default stream */

/* Once it has a code, the streams that share it drop their launches and copies. */
typedef struct sim_failure {
    atomic_int code;
    char message[2048];
} sim_failure;

typedef struct sim_ops {
    struct sim_op *first, *last;
} sim_ops;

/* No call visits every stream, since a program may have many thousands. Each visits one of these
 * lists, which hold a reference to their streams. */
typedef enum sim_stream_list {
    SIM_BUSY,       /* it has work left */
    SIM_WOKEN,      /* its first op may be able to start */
    SIM_UNWAITED,   /* it has work that the host has not waited for */
    SIM_UNFOLLOWED, /* it is blocking, and has such work that the default stream has yet to follow
                     */
    SIM_STREAM_LISTS
} sim_stream_list;

/* How often a query has been told "not ready" only because nothing promises that it is ready. */
typedef struct sim_refusals {
    uint64_t count; /* how much of the stream the latest query asked about */
    unsigned of_same_work, in_all;
} sim_refusals;

struct gsim_stream {
    gsim_stream_info info;
    sim_failure *failure;
    int references; /* the user's, and those of lists, events and waits */
    uint64_t submitted, completed;
    uint64_t default_followed; /* how much of the default stream this one is known to follow */
    struct sim_op *first, *last;

    /* Ops of other streams that wait for this one, and the least count that one of them needs. */
    sim_ops followers;
    uint64_t least_needed;

    sim_refusals refusals;
    bool is_listed[SIM_STREAM_LISTS];
    TAILQ_ENTRY(gsim_stream) links[SIM_STREAM_LISTS];
};

typedef enum sim_op_kind {
    SIM_LAUNCH,
    SIM_COPY,
    SIM_ALLOCATE,
    SIM_FREE,
    SIM_MARK, /* records an event, or only takes a place in the stream */
    SIM_FOLLOW,
    SIM_HOST_CALL
} sim_op_kind;

typedef struct sim_op {
    sim_op_kind kind;
    gsim_stream *stream;
    const sim_wait_rule *rule; /* of the host's call, for a copy or a free */
    bool is_started;
    bool is_parked;  /* it is in a list of ops that cannot start yet */
    bool is_counted; /* it is the last part of what the host submitted */
    bool is_child;   /* a kernel submitted it */
    bool is_callers; /* the thread that submitted it does it */
    struct sim_op *next, *next_ready;
    sim_ops children, tails; /* of a launch */

    sim_launch *launch;
    gsim_copy copy;
    char *to;
    const char *from;
    char *staged; /* the rows of a pageable source, end to end, as they were at the call */
    size_t staged_bytes;
    sim_allocation *held[2]; /* of a copy's two sides, or the one to allocate or free */
    gsim_event *event;
    gsim_stream *other; /* wait until it has completed `count` */
    uint64_t count;
    void (*function)(void *data, int fault);
    void *data;
} sim_op;

/* The host functions that streams have reached: see callback.c. */
typedef struct sim_callbacks {
    sim_ops ready;
    bool is_released; /* the first of those may run, even if they are being delayed */
    bool is_running;
    uint64_t finished;
    unsigned brief_expiries, long_expiries; /* how often each kind of patience has run out */
} sim_callbacks;

typedef struct sim_device {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_calls, has_changed, is_unobserved;
    sim_failure failure;
    gsim_stream *default_stream;
    TAILQ_HEAD(, gsim_stream) lists[SIM_STREAM_LISTS];
    sim_callbacks callbacks;
    sim_ops copies;       /* started, and waiting for a thread */
    sim_launch *launches; /* started */
    int launch_count;
    sim_ops late_launches; /* waiting for one of those to end */
    int chores;            /* copies and calls that have started and not ended */
    int copying;           /* copies that the device's threads are doing */
    int children;          /* that kernels have queued */
    size_t staged_bytes;

    int thread_count; /* the device's own */
    int waiters;      /* threads of the host that wait for it */
    double waited_since;
    uint64_t waiting_slices; /* in a row, in which blocks only waited for memory to change */
    gsim_progress *show_progress;
} sim_device;

extern sim_device sim_the_device;
extern _Thread_local bool sim_is_device_thread;
extern _Thread_local bool sim_is_in_callback; /* such a thread is running the program's code */

static inline void sim_lock(void) {
    pthread_mutex_lock(&sim_the_device.lock);
}

static inline void sim_unlock(void) {
    pthread_mutex_unlock(&sim_the_device.lock);
}

static inline sim_point sim_point_in(const gsim_stream *stream, uint64_t count) {
    return (sim_point){.stream = stream->info.id, .count = count};
}

/* Of an op that has started. */
static inline sim_point sim_point_of(const sim_op *op) {
    return sim_point_in(op->stream, op->stream->completed + 1);
}

/* queue.c. The first three take the lock; the others need it held. Submitting passes the op on
 * even if it fails. */
sim_op *sim_op_make(sim_op_kind kind);
int sim_submit(gsim_stream *stream, sim_op *op);
int sim_submit_child(sim_launch *parent, sim_op *op, bool is_tail);
int sim_enqueue(gsim_stream *stream, sim_op *op);
void sim_complete(sim_op *op);
void sim_set_failure(sim_failure *failure, int code, const char *message);
sim_op *sim_ops_take(sim_ops *ready);
void sim_op_destroy(sim_op *op);
void sim_drop_queues(void); /* in the child of a fork */

/* The rest of `stream` is to come after the first `count` pieces of work in `other`. */
int sim_follow(gsim_stream *stream, gsim_stream *other, uint64_t count);

/* The default stream and every blocking stream wait for each other. */
int sim_follow_implicitly(gsim_stream *stream);

/* Makes the stream wait for all the work that is queued now. No observer learns of that order. */
int sim_follow_unobserved(gsim_stream *stream);

/* stream.c, with the lock held. Adding and removing do nothing the second time. */
gsim_stream *sim_stream_make(unsigned flags, sim_failure *failure);
void sim_stream_release(gsim_stream *stream);
void sim_list_add(sim_stream_list list, gsim_stream *stream);
void sim_list_remove(sim_stream_list list, gsim_stream *stream);
void sim_destroy_streams(void);
int sim_by_address(const void *a, const void *b);

/* Frees a stream or an event much later, so that a stale handle does not soon name a new one. */
void sim_discard_handle(void *handle);

/* wait.c, with the lock held. Those that return a code give the stream's failure. */
int sim_failed(const sim_failure *failure);
int sim_check_may_wait(void);

/* Waits for the first `count` pieces of work, as CUDA promises to. An observer is told. */
int sim_await(gsim_stream *stream, uint64_t count);
void sim_tell_awaited(gsim_stream *stream, uint64_t count);

/* For a call whose rule is to wait for the device. */
int sim_await_all(const sim_wait_rule *rule);

/* No observer learns of these waits. */
int sim_await_start(const sim_op *op);
void sim_settle(void);

/* Whether the device can do no more until the host, or one of its callbacks, acts. */
bool sim_is_settled(void);

/* Gives up the lock until the condition is signalled. False if the time ran out first. */
bool sim_sleep_on(pthread_cond_t *condition, double seconds);

/* query.c, with the lock held. Says whether a query about that work is to be told "not ready". */
bool sim_is_unready(const gsim_stream *stream, uint64_t count, sim_refusals *refusals);

/* callback.c, with the lock held, but for the thread's own function. */
void *sim_callback_thread(void *unused);
void sim_release_callback(void);

/* Runs the next callback, and waits for it and for the work behind it. False if there is none, or
 * if it takes so long that it may be waiting for the calling thread. */
typedef enum sim_patience { SIM_BRIEFLY, SIM_PATIENTLY } sim_patience;
bool sim_run_callback(sim_patience patience);

/* Whether the op must not be left behind a delayed callback. */
bool sim_must_run_at_once(const sim_op *op);

/* event.c, with the lock held. */
void sim_event_reach(gsim_event *event);
void sim_destroy_events(void);

/* copy.c */
int sim_copy_make(const gsim_copy *copy, sim_op **op);
void sim_copy_run(const sim_op *op);

/* launch.c. The parameters are `packed`, or else in the configuration. */
int sim_launch_make(gsim_kernel *kernel, const gsim_config *config, const char *packed,
                    sim_op **op);
bool sim_launch_begin(sim_launch *launch);
void sim_launch_destroy(sim_launch *launch);

/* engine.c, with the lock held. */
int sim_hire(bool for_calls);

/* watch.c. The first needs no lock, and gives 0 if the block's state is of no interest yet. */
uint64_t sim_watch_hash(const sim_block *block, bool has_spun);
void sim_watch_progress(void);
bool sim_watch_repeats(sim_block *block, uint64_t hash);
bool sim_watch_is_deadlock(const sim_block *residents);

enum { SIM_STALLED_SLICES = 2048 };

#endif
