/* The CUDA back end's parts. */
#ifndef GS_CUDA_CUDA_H
#define GS_CUDA_CUDA_H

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

/* The GPU that runs the user's kernels for a device. */
gs_status gs_gpu_for_kernels(gs_device *device, gs_gpu **gpu);

/* Driver calls go between these two. The first makes the GPU's context current and returns what the
 * second needs to put the caller's back; the second also checks the calls' result. */
void *gs_gpu_enter(const gs_gpu *gpu);
gs_status gs_gpu_leave(const gs_gpu *gpu, void *previous, int result, const char *doing);

/* memory.c */
int gs_cuda_make_pool(gs_gpu *gpu);
gs_status gs_cuda_allocate(gs_stream *stream, gs_memory memory, size_t bytes, void **data);
void gs_cuda_free(gs_stream *stream, gs_memory memory, void *data);
gs_status gs_cuda_trim(gs_stream *stream);
gs_status gs_cuda_check_pointer(gs_stream *stream, const void *data);
gs_status gs_cuda_copy_bytes(gs_call *call, void *dst, const void *src, size_t bytes);
gs_status gs_cuda_zero_bytes(gs_call *call, void *dst, size_t bytes);
gs_status gs_cuda_zeroed_scratch(gs_call *call, int64_t bytes, char **data);

/* The planners. */
gs_status gs_cuda_map(gs_call *call, const gs_job *job);
gs_status gs_cuda_random(gs_call *call, const gs_random *random);
gs_status gs_cuda_reduce(gs_call *call, const gs_fold *fold);
gs_status gs_cuda_scan(gs_call *call, const gs_fold *fold);
gs_status gs_cuda_select(gs_call *call, const gs_selection *selection);
gs_status gs_cuda_find(gs_call *call, const gs_selection *selection);
gs_status gs_cuda_fold_runs(gs_call *call, const gs_run_fold *runs);
gs_status gs_cuda_index(gs_call *call, const gs_indexing *indexing);
gs_status gs_cuda_sort(gs_call *call, const gs_sorting *sorting);
gs_status gs_cuda_search(gs_call *call, const gs_searching *searching);
gs_status gs_cuda_histogram(gs_call *call, const gs_binning *binning);
gs_status gs_cuda_window(gs_call *call, const gs_windowing *windowing);
gs_status gs_cuda_multiply(gs_call *call, const gs_product *product);
bool gs_cuda_suits_vector(const gs_stream *stream, const gs_product *product);
gs_status gs_cuda_blend(gs_call *call, const gs_product *product, const char *sums, int64_t parts);

/* launch.c. `values`, and what they point to, live in the call's arena. */
gs_status gs_cuda_add_launch(gs_call *call, const gs_gpu *gpu, void *function,
                             const gs_launch_config *config, void **values);

#endif
