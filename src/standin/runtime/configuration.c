/* The launch configuration between <<< and >>>.
 *
 * nvcc turns `kernel<<<grid, block>>>(arguments)` into a push of the configuration, and then a call
 * of the kernel's function on the host, which pops it and launches. It is a stack because an
 * argument may come from a function that launches too. */
#include "standin/runtime/runtime.h"

enum { MAX_NESTING = 64 };

typedef struct configuration {
    rt_dim3 grid, block;
    size_t shared_bytes;
    void *stream;
} configuration;

static _Thread_local configuration stack[MAX_NESTING];
static _Thread_local int depth;

GS_API unsigned __cudaPushCallConfiguration(rt_dim3 grid, rt_dim3 block, size_t shared_bytes,
                                            void *stream) {
    if (depth == MAX_NESTING)
        return (unsigned)rt_result(
            drv_refuse(CUDA_ERROR_INVALID_CONFIGURATION,
                       "launches nest in each other's arguments more than %d deep", MAX_NESTING));
    stack[depth++] = (configuration){
        .grid = grid, .block = block, .shared_bytes = shared_bytes, .stream = stream};
    return CUDA_SUCCESS;
}

GS_API int __cudaPopCallConfiguration(rt_dim3 *grid, rt_dim3 *block, size_t *shared_bytes,
                                      void **stream) {
    if (depth == 0)
        return rt_result(drv_error(CUDA_ERROR_MISSING_CONFIGURATION));
    const configuration *top = &stack[--depth];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return CUDA_SUCCESS;
}
