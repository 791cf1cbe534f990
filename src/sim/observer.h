/* What the simulator tells a checker, a profiler or a tracer.
 *
 * Every function is optional. Device events come from the thread that runs the block, so they come
 * from one thread only if the schedule is serial. In them, `w->frame` and the instruction give the
 * call stack (sim_call_stack), and an instruction's operands say which registers it reads and
 * writes. Host events come from the caller of the API where they have `host`, and may come with the
 * device's lock held, so they must not call back. */
#ifndef GS_SIM_OBSERVER_H
#define GS_SIM_OBSERVER_H

#include "sim/state.h"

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

/* The return addresses of the host thread that made a call, innermost first. */
typedef struct sim_host_stack {
    int count;
    void *frames[24];
} sim_host_stack;

/* The first `count` pieces of work in a stream, which is known by its id. */
typedef struct sim_point {
    uint64_t stream, count;
} sim_point;

typedef struct sim_observer {
    void *self;

    /* `host` is NULL for a kernel's own malloc and free, which follow their call's `instruction`.
     */
    void (*allocate)(void *self, sim_allocation *allocation, const sim_host_stack *host);
    void (*free)(void *self, sim_allocation *allocation, const sim_host_stack *host);

    /* Work was queued, and ends at `point`. It has at most one of `launch` and `copy`. */
    void (*submit)(void *self, sim_point point, const sim_launch *launch, const gsim_copy *copy,
                   const sim_host_stack *host);

    /* From now on `stream`, or the calling host thread if that is 0, comes after `point`. */
    void (*order)(void *self, uint64_t stream, sim_point point, const sim_host_stack *host);

    /* Work as it runs. A launch by a kernel has the point of the host's launch behind it. */
    void (*copy)(void *self, sim_point point, const gsim_copy *copy);
    void (*launch_begin)(void *self, sim_point point, const sim_launch *launch);
    void (*launch_end)(void *self, const sim_launch *launch);
    void (*block_begin)(void *self, sim_block *block);
    void (*block_end)(void *self, sim_block *block);

    /* Before each instruction. `active` has come to it, and `mask` passes its guard. */
    void (*instruction)(void *self, sim_warp *w, const sim_instruction *i, uint32_t active,
                        uint32_t mask);

    /* Before the bytes move. True lets the kernel go on if lanes are stray: they read zero, and
     * write nothing. */
    bool (*access)(void *self, sim_warp *w, const sim_access *access);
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
} sim_observer;

/* Set it while the device is idle, or NULL for none. */
extern const sim_observer *sim_observing;

#define SIM_TELL(observer, event, ...)                                                             \
    do {                                                                                           \
        if (__builtin_expect((observer) != NULL, 0) && (observer)->event)                          \
            (observer)->event((observer)->self, __VA_ARGS__);                                      \
    } while (0)

/* Fills and returns `stack`, or returns NULL on a thread of the device. */
const sim_host_stack *sim_capture_host(sim_host_stack *stack);

#endif
