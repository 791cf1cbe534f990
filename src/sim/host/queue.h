/* Streams of work, and the threads that do it. One lock guards all that is here. */
#ifndef GS_SIM_HOST_QUEUE_H
#define GS_SIM_HOST_QUEUE_H

#include "sim/observer.h"

/* Once it has a code, the streams that share it drop their launches and copies. */
typedef struct sim_failure {
    atomic_int code;
    char message[2048];
} sim_failure;

struct gsim_stream {
    gsim_stream_info info;
    sim_failure *failure;
    int references; /* the user's, one while it has work, and those of events and waits */
    uint64_t submitted, completed;
    /* How much of the default stream this one is known to follow, and the other way round. */
    uint64_t default_followed, followed_by_default;
    struct sim_op *first, *last;
    gsim_stream *next;
};

typedef enum sim_op_kind {
    SIM_LAUNCH,
    SIM_COPY,
    SIM_FREE,
    SIM_MARK,
    SIM_FOLLOW,
    SIM_HOST_CALL
} sim_op_kind;

typedef struct sim_ops {
    struct sim_op *first, *last;
} sim_ops;

typedef struct sim_op {
    sim_op_kind kind;
    gsim_stream *stream;
    bool is_started;
    bool is_counted; /* it is the last part of what the host submitted */
    bool is_child;   /* a kernel submitted it */
    bool is_callers; /* the thread that submitted it does it */
    struct sim_op *next, *next_ready;
    sim_ops children, tails; /* of a launch */

    sim_launch *launch;
    gsim_copy copy;
    char *to, *staged;
    const char *from;
    sim_allocation *held[2]; /* of a copy's two sides, or the one to free */
    gsim_event *event;
    gsim_stream *other; /* wait until it has completed `count` */
    uint64_t count;
    void (*function)(void *data, int fault);
    void *data;
} sim_op;

typedef struct sim_device {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_calls, has_changed, is_unobserved;
    sim_failure failure;
    gsim_stream *streams, *default_stream;
    sim_ops copies, calls; /* started, and waiting for a thread */
    sim_launch *launches;  /* started */
    int chores;            /* copies and calls that have started and not ended */
    int copying;           /* copies that the device's threads are doing */
    int children;          /* that kernels have queued */

    int thread_count; /* the device's own */
    int waiters;      /* threads of the host that wait for it */
    double waited_since;
    uint64_t waiting_slices; /* in a row, in which blocks only waited for memory to change */
    gsim_progress *show_progress;
} sim_device;

extern sim_device sim_the_device;
extern _Thread_local bool sim_is_device_thread;

static inline void sim_lock(void) {
    pthread_mutex_lock(&sim_the_device.lock);
}

static inline void sim_unlock(void) {
    pthread_mutex_unlock(&sim_the_device.lock);
}

/* queue.c. The first three take the lock; the others need it held. Submitting passes the op on
 * even if it fails. */
sim_op *sim_op_make(sim_op_kind kind);
int sim_submit(gsim_stream *stream, sim_op *op);
int sim_submit_child(sim_launch *parent, sim_op *op, bool is_tail);
int sim_enqueue(gsim_stream *stream, sim_op *op);
int sim_follow(gsim_stream *stream, gsim_stream *other, uint64_t count);
int sim_follow_implicitly(gsim_stream *stream);
void sim_complete(sim_op *op);
void sim_set_failure(sim_failure *failure, int code, const char *message);
sim_op *sim_ops_take(sim_ops *ready);
void sim_op_destroy(sim_op *op);

/* stream.c, with the lock held. */
gsim_stream *sim_stream_make(unsigned flags, sim_failure *failure);
void sim_stream_release(gsim_stream *stream);
int sim_by_address(const void *a, const void *b);

/* wait.c, with the lock held. Those that return a code give the stream's failure. */
int sim_failed(const sim_failure *failure);
int sim_await(gsim_stream *stream, uint64_t count);
int sim_await_start(const sim_op *op);
int sim_await_all(void);
void sim_settle(void);
int sim_check_may_wait(void);

/* event.c, with the lock held. */
void sim_event_reach(gsim_event *event);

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
