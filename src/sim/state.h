/* A launch while it runs: its blocks, their warps, and the warps' frames. */
#ifndef GS_SIM_STATE_H
#define GS_SIM_STATE_H

#include "sim/program.h"

#include <setjmp.h>
#include <string.h>

#define SIM_ALL_LANES UINT32_MAX
#define SIM_INLINE static inline __attribute__((always_inline))

/* `lane` takes each bit of the mask, from the lowest. */
#define SIM_EACH_LANE(lane, mask)                                                                  \
    for (uint32_t lane##_rest = (mask), lane;                                                      \
         lane##_rest && (lane = (uint32_t)__builtin_ctz(lane##_rest), true);                       \
         lane##_rest &= lane##_rest - 1)

/* One function, entered by one path of calls. Lanes that share a path share the frame. */
typedef struct sim_frame {
    const sim_code *code;
    const sim_instruction *call; /* in the parent; NULL in the kernel's own frame */
    struct sim_frame *parent, *children, *sibling;
    uint32_t lanes; /* those in it, or in one that it called */
    uint32_t depth;
    uint32_t local_base;
    uint32_t register_bytes; /* for one thread, with those of the callers */
    char *registers;
    uint32_t
        grown_bytes; /* by alloca, past the function's own; as much as any lane has asked for */
    void *path, *observed, *traced; /* the observers' own */
} sim_frame;

typedef enum sim_wait { SIM_READY, SIM_AT_COLLECTIVE, SIM_AT_BARRIER } sim_wait;

/* Lanes that agree on their next instruction. One that waits is still at its instruction. */
typedef struct sim_group {
    const sim_instruction *next;
    sim_frame *frame;
    uint32_t mask;
    uint8_t wait;
    bool has_yielded; /* it seemed to spin, so the others go first */
} sim_group;

struct sim_warp {
    char *banks[2];
    sim_frame *frame;               /* the running group's */
    const sim_instruction *current; /* set by what may fault */
    struct sim_block *block;
    const struct sim_observer *observer;
    bool is_traced; /* an observer may clear it, and set it again: see observer.h */
    uint32_t index, alive;
    uint32_t carry;
    int budget; /* instructions left in this turn, roughly */

    /* Local memory, as rows of one word for each lane. */
    uint32_t *local;
    uint32_t local_bytes;

    /* What it has polled since it last looped, and the time before, as hashes. */
    uint64_t polled, polled_before;
    uint32_t fruitless_polls, unfair_turns;
    uint32_t spinning; /* the lanes that had yielded when no other could run */

    uint16_t last_errors[SIM_LANES]; /* of the runtime's calls from the device */
    int group_count;
    sim_group groups[SIM_LANES];
    sim_frame root;
};

typedef struct sim_barrier {
    uint32_t arrived, waiting; /* a bit for each warp */
    uint32_t arrivals;
    uint32_t expected;      /* warps, or 0 for all that are alive */
    uint32_t threads, ones; /* for a reduction */
} sim_barrier;

/* Finds out whether a block keeps coming back to one state while no memory changes. */
typedef struct sim_cycle {
    uint64_t epoch, hash;
    uint32_t slices, patience, quiet_slices;
    double first_seen, last_seen; /* of the repeats; 0 if there is none */
} sim_cycle;

typedef struct sim_block {
    struct sim_launch *launch;
    struct sim_worker *worker; /* while it runs */
    uint64_t number;
    uint32_t index[3];
    char *shared;
    const sim_variable *slots;
    uint32_t slot_count;
    uint32_t warp_count;
    uint32_t alive, runnable; /* a bit for each warp */
    bool has_acted;           /* in this slice, on anything outside itself */
    bool has_spun, polls_host;
    int quiet_work;       /* since it last acted */
    size_t stack_bytes;   /* of the host's memory, for its warps' frames and local memory */
    size_t counted_bytes; /* its footprint, as the engine last saw it */
    sim_barrier barriers[SIM_BARRIERS];
    sim_cycle cycle;
    struct sim_block *next, *next_resident;
    void *observed, *counted, *traced; /* the observers' own */
    sim_warp warps[];
} sim_block;

typedef struct sim_launch {
    gsim_kernel *kernel;
    gsim_config config; /* without its values */
    uint32_t thread_count;
    uint64_t block_count, id;
    char *parameters;
    sim_variable *slots;
    uint32_t (*thread_index)[SIM_BLOCK_THREADS]; /* x, y and z, while it runs */
    sim_allocation *workspace;                   /* of a cooperative launch, for its barrier */
    gsim_reach *reach;
    struct sim_op *op;
    void *observed, *counted, *traced; /* the observers' own */

    /* Every thread writes this one, so it has a cache line to itself. */
    char before[64];
    _Atomic uint64_t started;
    char after[64];

    atomic_bool is_stopped;
    _Atomic uint64_t work; /* in slices that ended no block, if there is a limit on that */
    uint64_t finished;
    int resident, most_resident;

    /* Of a launch in reverse order: see host/block_order.h. */
    uint64_t held_up_slices;      /* in which blocks only waited, since one last ended */
    uint64_t started_before_turn; /* 0 until it turns */
    bool waits_for_unstarted;     /* it has turned, and only the blocks that this starts can help */

    double began;
    struct sim_launch *next;
} sim_launch;

/* Memory that lies together. That of the local space has no `bytes`. */
typedef struct sim_region {
    uint64_t start, size; /* the first is a generic address */
    char *bytes;
    ptx_space space;
    const char *name;
    sim_allocation *allocation;
    const ptx_declared *declared; /* of a shared or local variable, if -G describes it */
} sim_region;

enum { SIM_CACHED_REGIONS = 8 };

/* What a thread of the host keeps while it runs blocks. */
typedef struct sim_worker {
    sim_region regions[SIM_CACHED_REGIONS]; /* each holds a reference to its allocation */
    sim_allocation *evicted[2 * SIM_LANES]; /* the current access may still use the latest */
    unsigned evicted_count, next_region;
    uint64_t free_count, launch_id; /* what they hold for */
    uint64_t random, clock, slices;

    /* A collective's lanes, the first source of each, and the lanes that each has named. */
    uint32_t taking_part, members[SIM_LANES];
    uint32_t unnamed; /* the lanes that left themselves out, which `members` makes good */
    uint64_t exchange[SIM_LANES];

    jmp_buf escape;
    int fault;
    bool forgives;  /* the fault ends its launch, and nothing else */
    gs_arena arena; /* for the fault's message */
    const char *message;
} sim_worker;

SIM_INLINE void *sim_row(const sim_warp *w, sim_operand operand) {
    return w->banks[operand.bank] + operand.offset;
}

SIM_INLINE uint32_t sim_predicate(const sim_warp *w, sim_operand operand) {
    return *(const uint32_t *)sim_row(w, operand) ^ (0 - (uint32_t)operand.is_negated);
}

SIM_INLINE void sim_set_predicate(const sim_warp *w, sim_operand to, uint32_t bits, uint32_t mask) {
    uint32_t *word = sim_row(w, to);
    *word = (*word & ~mask) | (bits & mask);
}

SIM_INLINE void sim_enter(sim_warp *w, sim_frame *frame) {
    w->frame = frame;
    w->banks[SIM_FRAME] = frame->registers;
    w->banks[SIM_CONSTANTS] = frame->code->constants;
}

static inline uint32_t sim_stack_top(const sim_frame *frame) {
    return frame->local_base + frame->code->local_bytes + frame->grown_bytes;
}

SIM_INLINE char *sim_local(const sim_warp *w, uint32_t address, uint32_t lane) {
    return (char *)&w->local[(size_t)((address & SIM_UNTAGGED) / 4) * SIM_LANES + lane] +
           address % 4;
}

/* Field by field, since copying a whole one just after it is made stalls the host. */
SIM_INLINE void sim_shared_region(const sim_block *block, const sim_variable *v,
                                  sim_region *region) {
    region->start = SIM_SHARED_WINDOW + v->address;
    region->size = v->size;
    region->bytes = block->shared + v->storage;
    region->space = PTX_SHARED;
    region->name = v->name;
    region->allocation = NULL;
    region->declared = v->declared;
}

/* The low bytes of `x`, extended by the type's sign. */
SIM_INLINE uint64_t sim_extend(uint64_t x, ptx_type type) {
    int shift = ptx_types[type].size < 8 ? 64 - 8 * ptx_types[type].size : 0;
    return ptx_types[type].kind == 's' ? (uint64_t)((int64_t)(x << shift) >> shift)
                                       : x << shift >> shift;
}

SIM_INLINE uint64_t sim_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

/* Notes something that a warp might be waiting to see change. */
SIM_INLINE void sim_poll(sim_warp *w, uint64_t seen) {
    w->polled = sim_mix(w->polled, seen) | 1;
}

/* operand.c: rows of any width, as values that are extended by the operand's type. */
void sim_get(const sim_warp *w, sim_operand from, uint64_t values[SIM_LANES]);
uint64_t sim_get_lane(const sim_warp *w, sim_operand from, uint32_t lane);
void sim_put(const sim_warp *w, sim_operand to, const uint64_t values[SIM_LANES], uint32_t mask);

/* isa/collective.c: the lane that each lane of a shuffle reads. Returns those that are in range. */
uint32_t sim_shuffle_sources(const sim_warp *w, const sim_instruction *i, uint32_t *sources);

/* region.c. False if no variable or allocation holds the generic address. */
bool sim_find_region(sim_warp *w, uint64_t address, sim_region *region);

/* The local variable that a pointer was derived from, even if it now points outside. */
bool sim_find_object(const sim_frame *frame, uint32_t address, sim_region *region);
void sim_forget_regions(sim_worker *worker);

/* fault.c. A fault ends the launch; the text goes on from "thread (x,y,z) of block (x,y,z) ". */
_Noreturn void sim_raise(sim_warp *w, uint32_t lane, int code, const char *format, ...)
    GS_PRINTF(4, 5);

/* The lines that led to an instruction, innermost first, through inlining and calls. */
size_t sim_call_stack(const sim_frame *frame, const sim_instruction *i, const sim_place **places,
                      size_t most);

/* Whether a file is the user's own, and not the toolkit's or the system's. */
bool sim_is_users_file(const char *path);

/* nvcc may have been given a link in a file's place. */
const char *sim_true_path(gs_arena *arena, const char *path);

/* "file:line" of the innermost line that is the user's own. */
const char *sim_where(gs_arena *arena, const sim_frame *frame, const sim_instruction *i);

/* Leaves a fault with the block's worker that says where each of its threads is. */
void sim_report_block(const sim_block *block, int code, const char *what);
void sim_thread_index(const sim_warp *w, uint32_t lane, uint32_t index[3]);

#endif
