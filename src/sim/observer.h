/* What the simulator tells a checker, a profiler or a tracer.
 *
 * Every function is optional. An observed device has a serial schedule, and no two events overlap.
 * In a device's event, `w->frame` and the instruction give the call stack (sim_call_stack), and an
 * instruction's operands say which registers it reads and writes. Host events come from the caller
 * of the API where they have `host`, and may come with the device's lock held, so they must not
 * call back. */
#ifndef GS_SIM_OBSERVER_H
#define GS_SIM_OBSERVER_H

#include "sim/state.h"
#include "sim/wait_rules.h"

/* The lanes of an access that fall within one variable or allocation. */
typedef struct sim_piece {
    sim_region region;
    uint32_t mask;
} sim_piece;

typedef enum sim_shape { SIM_SCATTERED, SIM_UNIFORM, SIM_CONSECUTIVE } sim_shape;

/* One warp's access. Its size, ordering and scope are the instruction's. */
typedef struct sim_access {
    const sim_instruction *instruction;
    uint32_t mask;
    uint32_t stray; /* the lanes that are in no piece: out of bounds, misaligned or read-only */
    sim_shape shape;
    int piece_count;
    uint64_t addresses[SIM_LANES]; /* generic */
    sim_piece pieces[SIM_LANES];
} sim_access;

/* Both are 0 outside Python; the line is also 0 if no frame was the user's own. */
typedef struct sim_script_line {
    const char *file;
    uint64_t line;
} sim_script_line;

/* What gsim_note_caller last found for this thread. */
sim_script_line sim_latest_script_line(void);

/* The return addresses of the host thread that made a call, innermost first. */
typedef struct sim_host_stack {
    int count;
    bool is_in_callback;
    sim_script_line script;
    void *frames[48];
} sim_host_stack;

/* The first `count` pieces of work in a stream, which is known by its id. */
typedef struct sim_point {
    uint64_t stream, count;
} sim_point;

/* A piece of work has at most one of the first four. With none, it is an event's record, a
 * callback or the like. */
typedef struct sim_work {
    const sim_launch *launch;
    const gsim_copy *copy;
    sim_allocation *allocated, *freed;
    const sim_wait_rule *rule; /* of the call that submitted a copy or a free */
} sim_work;

typedef struct sim_observer {
    void *self;

    /* Whether warps start out traced. Only a warp that `is_traced` tells of its instructions, and
     * of its accesses to parameters and to its own frame that have no address operand. */
    bool traces_all;

    /* The host's view of managed and pinned memory is then apart from the device's `bytes`, so that
     * the observer may protect it. Allocations also lie further apart. */
    bool guards_memory;

    /* An observer that has this gets no more from the device than CUDA promises. New device memory
     * is poisoned, callbacks are late, and a query succeeds at once only if this says that the host
     * has waited for that work. */
    bool (*host_knows)(void *self, sim_point point);

    /* A call has returned that a program might take for a wait, though CUDA promises none. It was
     * about the work up to `point`, or with stream 0, about all work. */
    void (*unpromised)(void *self, sim_point point, const sim_wait_rule *rule,
                       const sim_host_stack *host);

    /* A callback is about to run. */
    void (*callback)(void *self, sim_point point);

    /* The latest callback wrote the pageable source of the copy at `point`, after the copy's call
     * had read it. */
    void (*late_source)(void *self, sim_point point);

    /* The program has a kernel; with a `refusal`, it tried to launch it and could not. */
    void (*kernel)(void *self, const char *symbol, const char *refusal);

    /* A launch goes ahead, though it is not known whether a GPU has the registers for it. */
    void (*unchecked_launch)(void *self, const gsim_kernel *kernel, int threads, const char *reason,
                             const sim_host_stack *host);

    /* A call has failed. `help` is NULL unless the cause has advice of its own. */
    void (*failure)(void *self, int code, const char *cause, const char *help,
                    const sim_host_stack *host);

    /* A call that had failed as "not ready" that many times has been repeated until it worked. */
    void (*polled)(void *self, unsigned failures, const sim_host_stack *host);

    /* `host` is NULL for a kernel's own malloc and free, which follow their `builtin`. */
    void (*allocate)(void *self, sim_allocation *allocation, const sim_host_stack *host);
    void (*free)(void *self, sim_allocation *allocation, const sim_host_stack *host);

    /* Work was queued, and ends at `point`. */
    void (*submit)(void *self, sim_point point, const sim_work *work, const sim_host_stack *host);

    /* From `at` on, its stream comes after `point`. Stream 0 is the calling thread of the host. */
    void (*order)(void *self, sim_point at, sim_point point);

    /* Work as it runs. A launch by a kernel has the point of the host's launch behind it. */
    void (*copy)(void *self, sim_point point, const gsim_copy *copy);
    void (*launch_begin)(void *self, sim_point point, sim_launch *launch);
    void (*launch_end)(void *self, const sim_launch *launch);
    void (*block_begin)(void *self, sim_block *block);
    void (*block_end)(void *self, sim_block *block);

    /* Before each instruction. `active` has come to it, and `mask` passes its guard. */
    void (*instruction)(void *self, sim_warp *w, const sim_instruction *i, uint32_t active,
                        uint32_t mask);

    /* Before the bytes move. True lets the kernel go on if lanes are stray: they read zero, and
     * write nothing. */
    bool (*access)(void *self, sim_warp *w, const sim_access *access);

    /* One of the device's own functions, such as printf, is called at `w->current`; and makes an
     * access. */
    void (*builtin)(void *self, sim_warp *w);
    void (*touch)(void *self, sim_warp *w, uint32_t lane, const sim_region *region,
                  uint64_t address, size_t size, bool is_write);
    void (*fence)(void *self, sim_warp *w, const sim_instruction *i, uint32_t mask);

    /* Lanes have entered a frame, or are about to leave it. The first and last are all its lanes.
     */
    void (*call)(void *self, sim_warp *w, sim_frame *frame, uint32_t mask);
    void (*leave)(void *self, sim_warp *w, sim_frame *frame, uint32_t mask);

    /* A shuffle, vote or the like is about to run for one group of the `taking_part`. */
    void (*collective)(void *self, sim_warp *w, const sim_group *group, uint32_t taking_part);

    /* A warp has come to a barrier; its groups say at which instructions, and by which calls. Then
     * the barrier opens for `waiting`, a bit for each warp. */
    void (*arrive)(void *self, sim_warp *w, int barrier);
    void (*barrier)(void *self, sim_block *block, int barrier, uint32_t waiting);

    /* A thread has stopped the device, at `w->current`. */
    void (*fault)(void *self, sim_warp *w, uint32_t lane, int code, const char *what);

    /* A block cannot go on, nor can the others that have storage if it spins. True abandons the
     * launch, and lets the device go on. */
    bool (*stuck)(void *self, const sim_block *block, const char *what);
} sim_observer;

extern const sim_observer *sim_observing;

static inline bool sim_is_serial(void) {
    return sim.is_serial || sim_observing;
}

static inline bool sim_gives_only_promises(void) {
    return sim_observing && sim_observing->host_knows;
}

/* Waits for the device to be idle, and sets the observer, or NULL for none. */
void sim_observe(const sim_observer *observer);

/* Keeps events away from the observer. It may be taken again by the thread that holds it, but the
 * device's lock may not be taken after it. */
void sim_hold_events(void);
void sim_release_events(void);
void sim_renew_events(void); /* in the child of a fork */

/* For a thread that holds them already, as one does while it runs a block. */
#define SIM_TELL(observer, event, ...)                                                             \
    do {                                                                                           \
        if (__builtin_expect((observer) != NULL, 0) && (observer)->event)                          \
            (observer)->event((observer)->self, __VA_ARGS__);                                      \
    } while (0)

#define SIM_ANNOUNCE(event, ...)                                                                   \
    do {                                                                                           \
        if (sim_observing) {                                                                       \
            sim_hold_events();                                                                     \
            SIM_TELL(sim_observing, event, __VA_ARGS__);                                           \
            sim_release_events();                                                                  \
        }                                                                                          \
    } while (0)

bool sim_tell_stuck(const sim_block *block, const char *what);

/* Every block that has storage, through `next_resident`, for a `stuck` one that spins. */
const sim_block *sim_residents(void);

/* Fills and returns `stack`, or returns NULL on a thread of the device, outside a callback. */
const sim_host_stack *sim_capture_host(sim_host_stack *stack);

#endif
