/* The CUDA back end, which serves both `cuda` and `sim`: they differ only in the driver table.
 * This header declares its GPUs, its memory, and a planner for each request in core/backend.h. */
#ifndef GS_CUDA_CUDA_H
#define GS_CUDA_CUDA_H

#include "base/cuda_constants.h"
#include "core/backend.h"
#include "cuda/driver.h"

#include <gridstride/kernel.h>

typedef struct gs_gpu {
    gs_device device;
    const gs_driver *driver;
    int handle;
    char name[16], model[128], architecture[16];
    bool has_pools, reaches_host;
    void *context, *pool; /* made with the first stream */
    gs_table functions;   /* our own kernels, by the key of their source */
} gs_gpu;

static inline gs_gpu *gs_gpu_of(const gs_stream *stream) {
    return (gs_gpu *)stream->device;
}

/* Gets the GPU that runs the user's own kernels for a device. For the cpu it is a simulated one. */
gs_status gs_gpu_for_kernels(gs_device *device, gs_gpu **gpu);

/* Makes the GPU's context current, as driver calls need. Returns what gs_gpu_leave takes as
 * `previous`. */
void *gs_gpu_enter(const gs_gpu *gpu);

/* Restores the caller's context, and turns `result`, from the driver calls in between, into a
 * status. An error says that it came from `doing`. */
gs_status gs_gpu_leave(const gs_gpu *gpu, void *previous, int result, const char *doing);

/* Makes the GPU's memory pool, if it can have one and has none. Returns the driver's result. */
int gs_cuda_make_pool(gs_gpu *gpu);

/* These are the members of gs_backend with the same names. */
gs_status gs_cuda_allocate(gs_stream *stream, gs_memory memory, size_t bytes, void **data);
void gs_cuda_free(gs_stream *stream, gs_memory memory, void *data);
gs_status gs_cuda_trim(gs_stream *stream);
gs_status gs_cuda_check_pointer(gs_stream *stream, const void *data);

/* The back end's copy_bytes. If `src` is NULL, it has the driver fill `dst` with zeros. */
gs_status gs_cuda_copy_bytes(gs_call *call, void *dst, const void *src, size_t bytes);

/* Adds a task that sets memory to zero. */
gs_status gs_cuda_zero_bytes(gs_call *call, void *dst, size_t bytes);

/* Takes scratch memory for the call, and adds a task that sets it to zero. */
gs_status gs_cuda_zeroed_scratch(gs_call *call, int64_t bytes, char **data);

/* The planners, which are members of gs_backend too. Each adds its launches to the call. */
gs_status gs_cuda_map(gs_call *call, const gs_job *job);
gs_status gs_cuda_random(gs_call *call, const gs_random *random);
gs_status gs_cuda_reduce(gs_call *call, const gs_fold *fold);
gs_status gs_cuda_scan(gs_call *call, const gs_fold *fold);
gs_status gs_cuda_select(gs_call *call, const gs_selection *selection);
gs_status gs_cuda_find(gs_call *call, const gs_selection *selection);
gs_status gs_cuda_find_runs(gs_call *call, const gs_run_finding *finding);
gs_status gs_cuda_index(gs_call *call, const gs_indexing *indexing);
gs_status gs_cuda_sort(gs_call *call, const gs_sorting *sorting);
gs_status gs_cuda_search(gs_call *call, const gs_searching *searching);
gs_status gs_cuda_histogram(gs_call *call, const gs_binning *binning);
gs_status gs_cuda_window(gs_call *call, const gs_windowing *windowing);
gs_status gs_cuda_multiply(gs_call *call, const gs_product *product);
bool gs_cuda_suits_vector(const gs_stream *stream, const gs_product *product);
gs_status gs_cuda_blend(gs_call *call, const gs_product *product, const char *sums, int64_t parts);
gs_status gs_cuda_map_rows(gs_call *call, const struct gs_row_program *program);
gs_status gs_cuda_fold_segments(gs_call *call, const struct gs_segment_fold *segments);
gs_status gs_cuda_multiply_sparse(gs_call *call, const struct gs_sparse_product *product);
gs_status gs_cuda_sort_segments(gs_call *call, const struct gs_segment_sorting *sorting);
gs_status gs_cuda_merge(gs_call *call, const struct gs_merging *merging);
gs_status gs_cuda_top(gs_call *call, const struct gs_topping *top);
gs_status gs_cuda_rank(gs_call *call, const struct gs_ranking *ranking);
gs_status gs_cuda_accumulate(gs_call *call, const struct gs_accumulation *accumulation);
gs_status gs_cuda_stencil(gs_call *call, const struct gs_stenciling *stencil);
gs_status gs_cuda_join(gs_call *call, const struct gs_joining *joining);

/* Adds a task that launches a loaded kernel. `values`, and what they point to, must live in the
 * call's arena. */
gs_status gs_cuda_add_launch(gs_call *call, const gs_gpu *gpu, void *function,
                             const gs_launch_config *config, void **values);

#endif
