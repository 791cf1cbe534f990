/* What the planners share: specialising one of our kernels for a job, and queuing it. */
#ifndef GS_CUDA_LAUNCH_H
#define GS_CUDA_LAUNCH_H

#include "cuda/cuda.h"
#include "cuda/tuning.h"

enum { GS_WARP = 32, GS_SECTOR_BYTES = 32, GS_MAX_ACCESS = 16, GS_MAX_VALUES = 10 };

/* A launch in the making. If its job has dimensions, its first parameter is the job's geometry. */
typedef struct gs_launcher {
    gs_call *call;
    const gs_job *job;
    gs_tuning tuning;
    gs_text prelude;
    void **values;
    int value_count;
    int64_t reach;        /* the largest count or offset that the job does not show */
    int64_t shared_bytes; /* dynamic; the kernel's text must settle it */
    const char *flag;     /* for NVRTC, or NULL */
    bool starts_early;    /* on Hopper: the kernel itself waits for the one before */
    void *function;       /* these two once it is compiled */
    int threads;
} gs_launcher;

/* With no job, the kernel gets only the helpers of common/types.h. */
gs_status gs_launcher_start(gs_launcher *launcher, gs_call *call, const gs_job *job);

static inline const gs_device_info *gs_launcher_device(const gs_launcher *launcher) {
    return &launcher->call->stream->device->info;
}

/* Adds `#define GS_name value`. */
void gs_launcher_define(gs_launcher *launcher, const char *name, int64_t value);

/* Adds the next parameter, as a copy. */
void gs_launcher_pass(gs_launcher *launcher, const void *value, size_t size);

/* Adds a parameter that is read at each launch, so that a plan can change it between runs. It lives
 * in the call's arena. The job's scalars are one such. */
void gs_launcher_pass_in_place(gs_launcher *launcher, const void *value);
void gs_launcher_pass_scalars(gs_launcher *launcher);

/* Adds the running stream's gs_outcome *; or NULL, which spares the next wait from fetching it. */
void gs_launcher_pass_outcome(gs_launcher *launcher, bool can_fail);

/* Defines GS_TICKETS for ticket.cuh, from one of the tuning table's settings for it. */
void gs_launcher_tickets(gs_launcher *launcher, int where);

/* Adds the zeroed nodes of lookback.cuh for `trees` trees, and then the counter of tickets. Gives
 * the nodes in each tree. */
gs_status gs_launcher_pass_nodes(gs_launcher *launcher, int64_t tiles, int64_t trees,
                                 int64_t row_bytes, int tickets_where, int64_t *per_tree);

/* Defines GS_AHEAD and GS_SECTOR, for tiles of points that read `bytes` each. */
void gs_launcher_prefetch(gs_launcher *launcher, int64_t ahead_kib, int64_t tile, int64_t bytes);

/* Defines what operands.cuh needs. With `is_fold`, operand 0 is neither loaded nor stored. */
void gs_launcher_operands(gs_launcher *launcher, int fast, int pack, bool is_fold);

/* Finds or compiles gs_`name` from device/`name`.cu, and adds its launch to the call. */
gs_status gs_launcher_finish(gs_launcher *launcher, const char *name, const char *operator_text,
                             int64_t blocks, int threads);

/* Its two halves, for a kernel with no geometry that is launched again with other parameters. */
gs_status gs_launcher_compile(gs_launcher *launcher, const char *name, const char *operator_text,
                              int threads);
gs_status gs_launcher_add(gs_launcher *launcher, int64_t blocks);

/* How many elements along `fast`, at most `most`, operands from `first` on can move in one access
 * each. With `ragged` that need not divide the extent. */
int gs_pack_width(const gs_job *job, int first, int fast, int most, bool ragged);

/* The widest access for `pack` elements of an operand along `fast`, wherever in the job. */
int gs_pack_alignment(const gs_job *job, const gs_operand *operand, int fast, int pack);

/* Bytes that a pack's operands of a role move, leaving out those that stand still along `fast`. */
int gs_pack_bytes(const gs_job *job, int fast, int pack, unsigned role);

#endif
