/* What the planners share. A planner turns one request into launches of our kernels. For each
 * launch it starts a gs_launcher, defines the macros that specialise the kernel, passes the
 * parameters in order, and finishes it. Nothing runs until the whole call has been planned. */
#ifndef GS_CUDA_LAUNCH_H
#define GS_CUDA_LAUNCH_H

#include "common/parameters.h"
#include "cuda/cuda.h"
#include "cuda/tuning.h"

enum {
    GS_SECTOR_BYTES = 32, /* the unit in which a GPU reads memory */
    GS_CACHE_LINE_BYTES = 128,
    GS_REGISTER_BYTES = 4,
    GS_MAX_ACCESS = 16,              /* the bytes in the widest load or store */
    GS_MAX_STATIC_SHARED = 44 << 10, /* for a kernel's main array, out of CUDA's 48 KiB */
    GS_MAX_PARAMETERS = 10           /* of one of our kernels */
};

/* One of our kernels, loaded. Only on the simulator are its parameters known, from its PTX. */
typedef struct gs_loaded_kernel {
    void *function;
    int parameter_count;
    size_t parameter_sizes[GS_MAX_PARAMETERS];
} gs_loaded_kernel;

/* A launch that is being planned. */
typedef struct gs_launcher {
    gs_call *call;
    const gs_job *job;
    gs_tuning tuning;
    gs_text prelude; /* the macros and types that specialise the kernel */

    /* The parameters so far. If the job has dimensions, the first is its geometry. */
    void **values;
    size_t sizes[GS_MAX_PARAMETERS];
    int value_count;

    /* The planner may set these before it compiles. */
    int64_t reach;        /* the largest count or offset in the kernel that the job does not show */
    int64_t shared_bytes; /* dynamic shared memory; equal preludes must have equal amounts */
    const char *flag;     /* an extra flag for NVRTC, or NULL */

    /* gs_launcher_compile sets these. */
    int threads, index_bits;
    const char *name;
    gs_loaded_kernel kernel;
} gs_launcher;

/* Starts planning a launch. If `job` is NULL, the kernel has no geometry and no element
 * function, and gets only the helpers of common/types.h. */
gs_status gs_launcher_start(gs_launcher *launcher, gs_call *call, const gs_job *job);

static inline const gs_device_info *gs_launcher_device(const gs_launcher *launcher) {
    return &launcher->call->stream->device->info;
}

/* The threads that a multiprocessor is sure to have room for. */
static inline int64_t gs_launcher_most_threads(const gs_launcher *launcher) {
    return gs_launcher_device(launcher)->capability < 80 ? 1024 : 1536;
}

/* Whether launches may start before the previous kernel of their stream has ended, which is CUDA's
 * programmatic dependent launch. gs_await_previous in access.cuh keeps them in order. */
static inline bool gs_launcher_starts_early(const gs_launcher *launcher) {
    return launcher->tuning.early_launches && gs_launcher_device(launcher)->capability >= 90;
}

/* Adds `#define GS_name value` to the prelude. */
void gs_launcher_define(gs_launcher *launcher, const char *name, int64_t value);

/* Adds a copy of `size` bytes as the next parameter. */
void gs_launcher_pass(gs_launcher *launcher, const void *value, size_t size);

/* The same for a variable, which must have the type of the kernel's parameter. */
#define GS_PASS_COPY(launcher, variable) gs_launcher_pass(launcher, &(variable), sizeof(variable))

/* Adds a parameter that is read again at each launch, so that a recorded plan can change it
 * between runs. It must live in the call's arena. */
void gs_launcher_pass_in_place(gs_launcher *launcher, const void *value, size_t size);

/* Adds the job's scalars, in place. */
void gs_launcher_pass_scalars(gs_launcher *launcher);

/* Adds a pointer to the gs_outcome of the stream that runs the launch. Without `can_fail` the
 * pointer is NULL, which spares the next wait from fetching the outcome. */
void gs_launcher_pass_outcome(gs_launcher *launcher, bool can_fail);

/* Defines GS_TICKETS for ticket.cuh. `where` is one of the tuning table's settings for it. */
void gs_launcher_tickets(gs_launcher *launcher, int where);

/* The trees of lookback.cuh that a kernel needs. */
typedef struct gs_look_back {
    int64_t trees;
    int64_t tiles;       /* under each tree, or 0 if the kernel does not look back */
    int64_t total_bytes; /* the size of what is folded */
    int tickets;         /* as for gs_launcher_tickets */
} gs_look_back;

/* Returns the number of nodes in one tree over that many tiles. */
int64_t gs_look_back_nodes(int64_t tiles);

/* Defines the macros of lookback.cuh, and adds two parameters: its zeroed nodes, and the counter
 * of tickets. */
gs_status gs_launcher_look_back(gs_launcher *launcher, gs_look_back look_back);

/* Defines GS_PREFETCH_BLOCKS and GS_SECTOR_POINTS, to prefetch `ahead_kib` ahead. A block has
 * `tile` points, and each reads `bytes`. */
void gs_launcher_prefetch(gs_launcher *launcher, int64_t ahead_kib, int64_t tile, int64_t bytes);

/* Defines the macros of operands.cuh. With `is_fold`, operand 0 is neither loaded nor stored. */
void gs_launcher_operands(gs_launcher *launcher, int fast, int pack, bool is_fold);

/* Defines the macros of heads.cuh. */
void gs_launcher_keys(gs_launcher *launcher, const gs_keys *keys, bool nans_equal);

/* Finds or compiles the kernel gs_`name` of kernels/device/`name`.cu. `operator_text` defines
 * the operator of a fold, and is "" for other kernels. */
gs_status gs_launcher_compile(gs_launcher *launcher, const char *name, const char *operator_text,
                              int threads);

/* Describes an extent that the compiled kernel divides by. */
gs_dimension gs_launcher_dimension(const gs_launcher *launcher, int64_t length);

/* Adds a launch of the compiled kernel to the call. A kernel with no geometry can then be given
 * new parameters and be added again. On the simulator this fails unless the parameters have the
 * number and the sizes that the kernel declares. */
gs_status gs_launcher_add(gs_launcher *launcher, int64_t blocks);

/* Does gs_launcher_compile and then gs_launcher_add. */
gs_status gs_launcher_finish(gs_launcher *launcher, const char *name, const char *operator_text,
                             int64_t blocks, int threads);

/* Returns the longest pack along dimension `fast` that every operand from number `first` on can
 * move in one access. It is a power of two, and at most `most`. Only with `ragged` may it fail
 * to divide the extent. */
int gs_pack_width(const gs_job *job, int first, int fast, int most, bool ragged);

/* Returns the size of the widest access that is aligned for every pack of an operand. */
int gs_pack_alignment(const gs_job *job, const gs_operand *operand, int fast, int pack);

/* Returns the bytes in one pack of all operands that have `role`. Operands that do not move
 * along `fast` are left out. */
int gs_pack_bytes(const gs_job *job, int fast, int pack, unsigned role);

/* Returns the largest power of two that divides `bits`. For several addresses and strides ORed
 * together, that is the alignment that they all have. */
static inline int64_t gs_lowest_bit(uint64_t bits) {
    return (int64_t)(bits & -bits);
}

/* The longest pack for a job whose code is long. The code is compiled once for each element that
 * a thread holds. */
enum { GS_COSTLY_PACK = 4 };

#endif
