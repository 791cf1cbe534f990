/* What the files of this folder share: a cluster's asynchronous state.
 *
 * issue.c and range.c build operations, queue.c keeps those that wait in commit groups, phase.c
 * those that signal an mbarrier, and complete.c moves their bytes. One thread of the host runs a
 * whole cluster, so none of it needs a lock. */
#ifndef GS_SIM_ASYNC_ENGINE_H
#define GS_SIM_ASYNC_ENGINE_H

#include "base/dict.h"
#include "sim/async/issue.h"
#include "sim/observer.h"

#include <sys/queue.h>

/* Memory from malloc that an operation keeps when it is used again. */
typedef struct sim_buffer {
    void *bytes;
    size_t capacity;
} sim_buffer;

/* The source side or the destination side of an operation that is being built. The rest describes
 * the region of its latest range, in which the next one nearly always lies too. */
typedef struct sim_async_side {
    ptx_space space;
    uint64_t start, size; /* as the instruction addresses it, so perhaps mapped */
    const sim_region *region;
} sim_async_side;

/* In place of ranges, if nothing observes them: each lane copies `size` bytes. */
typedef struct sim_lane_copies {
    uint32_t size;                           /* 0 if the operation has ranges */
    uint32_t reading;                        /* the other lanes copy zeros */
    uint64_t to[SIM_LANES], from[SIM_LANES]; /* generic, in the regions of the operation's sides */
} sim_lane_copies;

typedef TAILQ_HEAD(sim_entries, sim_entry) sim_entries;

/* An operation, with what only the engine knows of it. */
typedef struct sim_entry {
    sim_async operation; /* it comes first, for sim_entry_of */
    sim_async_side source, destination;
    uint32_t groups[SIM_LANES]; /* the number of each lane's commit group */
    sim_lane_copies copies;
    sim_buffer ranges, payload;
    sim_buffer staged; /* its source bytes, between their read and their write */
    size_t held_bytes; /* what it adds to the cluster's count of those */

    /* It is in one of the state's lists, and perhaps in one of a queue's or an mbarrier's. */
    sim_entries *stage, *line;
    TAILQ_ENTRY(sim_entry) in_stage, in_line;
} sim_entry;

static inline sim_entry *sim_entry_of(sim_async *operation) {
    return (sim_entry *)operation;
}

/* An mbarrier, with what only the engine knows of it. */
typedef struct sim_mbarrier_entry {
    sim_mbarrier mbarrier; /* it comes first, for sim_mbarrier_entry_of */
    uint64_t word;         /* what its bytes should hold */
    uint64_t changes;      /* of its phase, and inits */
    uint32_t tested_by;    /* a bit for each warp that has failed on this phase */
    sim_entries operations;
    uint64_t coming_arrivals; /* that those will make */
    struct sim_mbarrier_entry *next;
} sim_mbarrier_entry;

static inline sim_mbarrier_entry *sim_mbarrier_entry_of(sim_mbarrier *mbarrier) {
    return (sim_mbarrier_entry *)mbarrier;
}

/* One of the queues, for all the lanes of a warp. */
typedef struct sim_warp_queue {
    uint32_t commits[SIM_LANES];
    uint32_t lanes;     /* that have ever issued to it */
    sim_entries ahead;  /* in the order of issue */
    sim_entries behind; /* those that only a wait for whole operations still has to do with */
} sim_warp_queue;

/* A lane's wait that has failed. */
typedef struct sim_failed_wait {
    const sim_mbarrier_entry *mbarrier;
    const sim_instruction *instruction;
    uint64_t changes; /* the mbarrier's, at that time */
} sim_failed_wait;

typedef struct sim_warp_state {
    sim_warp_queue queues[SIM_QUEUE_COUNT];
    uint32_t failed_lanes; /* whose latest wait on an mbarrier failed */
    sim_failed_wait failed[SIM_LANES];

    /* For sim_async_skip_time. */
    bool has_failed_in_round;
    uint32_t stalled_rounds, skips;
} sim_warp_state;

typedef struct sim_async_state {
    /* Each operation is in one of these. `incomplete` is in the order of issue. An operation that
     * is complete is kept only to tell observers of the wait that covers it. */
    sim_entries unissued, incomplete, complete, spare;
    uint64_t issued;
    size_t held_bytes; /* of the host's memory, by the incomplete operations */
    bool is_ending;
    uint64_t stalled_at; /* the cluster's `advances`, when all its threads last waited */

    /* These last until the cluster ends. */
    gs_arena arena;
    gs_dict regions;   /* by their bytes */
    gs_dict mbarriers; /* by rank and address */
    sim_allocation **allocations;
    size_t allocation_count;
    sim_mbarrier_entry *first_mbarrier;

    sim_warp_state warps[]; /* by rank, and then by index */
} sim_async_state;

/* ---- async.c ---- */

/* The state of the warp's cluster, which is made on first use. */
sim_async_state *sim_async_state_of(sim_warp *w);

/* The cluster must have its state. */
static inline sim_warp_state *sim_warp_state_of(const sim_warp *w) {
    const sim_block *block = w->block;
    return &block->cluster->async->warps[block->rank * block->warp_count + w->index];
}

/* Returns `allocated`, or faults if it is NULL. */
void *sim_async_need(sim_warp *w, void *allocated);

/* Makes room for that many bytes, and keeps those that it has. Returns them. */
void *sim_reserve_buffer(sim_warp *w, sim_buffer *buffer, size_t bytes);

void sim_free_buffer(sim_buffer *buffer);

/* Moves the operation to the end of one of the state's lists. */
void sim_set_stage(sim_entry *entry, sim_entries *stage);

/* Moves the operation to the end of a queue's or an mbarrier's list, or with NULL, to none. */
void sim_set_line(sim_entry *entry, sim_entries *line);

/* Ends an operation that has been issued. Its entry becomes spare. */
void sim_retire(sim_entry *entry);

/* ---- range.c ---- */

/* The lasting region that holds the bytes, or NULL if they are stray and observers let that go on.
 * Another block's shared memory is stray unless `may_be_remote`. */
const sim_region *sim_check_bytes(sim_warp *w, const sim_stray *bytes, bool may_be_remote);

/* Adds a range of another operation, whose `to` has been mapped to another block. */
void sim_repeat_range(sim_entry *entry, sim_async_range range);

/* A short cut for cp.async, whose addresses are in the entry's `copies`. Returns false, and adds
 * nothing, unless each side's lanes all lie in one region and nothing observes the operation. */
bool sim_copy_by_lanes(sim_entry *entry, uint32_t size, uint32_t reading);

/* ---- complete.c ---- */

/* Does what those lanes have left of those parts. It may retire the operation, but only if it is in
 * no queue or nothing observes it. */
void sim_complete_lanes(sim_entry *entry, uint32_t lanes, int parts);

/* Completes the earliest of the cluster's operations. False if none is left. */
bool sim_complete_earliest(sim_async_state *state);

/* ---- queue.c ---- */

void sim_join_queue(sim_entry *entry);

/* Completes what the lanes issued to the queue before the operation with that number. */
void sim_complete_before(sim_warp *w, sim_queue queue, uint32_t lanes, uint64_t number);

/* ---- phase.c ---- */

/* The mbarrier at a generic address, or NULL if that is stray and observers let that go on. */
sim_mbarrier *sim_find_mbarrier(sim_warp *w, uint32_t lane, uint64_t address);

/* Reports a misuse. It returns only if observers let the program go on. The text goes on from
 * "used the mbarrier ... in 'opcode', but ". */
void sim_misuse(const sim_mbarrier_step *step, sim_mbarrier_misuse misuse, const char *format, ...)
    GS_PRINTF(3, 4);

/* Whether the step's mbarrier is initialised and intact. If not, that is a misuse. */
bool sim_check_mbarrier(const sim_mbarrier_step *step);

/* Checks the step, takes it, fills in its `phase` and `completes_phase`, and tells observers. */
void sim_take_step(sim_mbarrier_step *step);

/* Completes the operations that signal the mbarrier, one at a time, until its phase changes. */
void sim_hurry_phase(sim_mbarrier *mbarrier);

/* The step that the operation will take on its mbarrier. */
sim_mbarrier_step sim_step_of(sim_async *operation);

/* Notes that the operation will signal its mbarrier, and then does that. */
void sim_expect_signal(sim_entry *entry);
void sim_give_signal(sim_entry *entry);

/* The token of an arrival that comes when so many are pending. */
uint64_t sim_make_token(const sim_mbarrier *mbarrier, uint32_t pending);

uint32_t sim_pending_in_token(uint64_t token);

/* The token with only the bits that say its phase. */
uint64_t sim_phase_in_token(uint64_t token);

/* Fills in what the wait tests, if it gives that token. */
void sim_read_token(uint64_t token, sim_mbarrier_step *wait);

/* The ranges of an operation that has none. C does not let a loop add even 0 to a null pointer. */
extern sim_async_range sim_no_ranges[1];

#endif
