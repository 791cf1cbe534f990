/* The stand-in for CUDA's runtime, libcudart: a skin on the driver core (driver/driver.h).
 *
 * Most calls look like this:
 *
 *     GS_API int cudaMalloc(void **data, size_t size) {
 *         RT_TRY(rt_enter());
 *         return rt_result(drv_allocate(rt_context(), data, size));
 *     }
 *
 * The runtime adds three things to the core. It needs no cuInit and no context. It keeps each
 * thread's last error. And it knows kernels and variables by their addresses on the host, from the
 * registry.
 *
 * It is built without NVIDIA's headers, so it declares the layouts of CUDA 13's types itself.
 * tests/programs checks them against the real ones. */
#ifndef GS_STANDIN_RUNTIME_RUNTIME_H
#define GS_STANDIN_RUNTIME_RUNTIME_H

#include "driver/driver.h"

/* dim3. */
typedef struct rt_dim3 {
    uint32_t x, y, z;
} rt_dim3;

/* cudaPitchedPtr. */
typedef struct rt_pitched {
    void *data;
    size_t pitch, width, height;
} rt_pitched;

/* ---- Beginning and ending a call (call.c) ---- */

/* Begins a call that still works after a kernel has faulted. */
int rt_start(void);

/* Begins a call that fails after a kernel has faulted, as most do. */
int rt_enter(void);

/* Like rt_start, for a call that names a device. */
int rt_start_on(int ordinal, drv_device **device);

/* The context that this thread's calls use: the driver's current one, or else the primary one. */
static inline drv_context *rt_context(void) {
    return drv_context_default();
}

/* Ends a call, and returns `code`. A failure is reported, and kept for cudaGetLastError. */
int rt_result(int code);

/* Like rt_result, for a failure that is an ordinary answer. It is not reported. */
int rt_answer(int code);

/* Ends the call if `step` fails. */
#define RT_TRY(step)                                                                               \
    do {                                                                                           \
        const int try_code = (step);                                                               \
        if (try_code != CUDA_SUCCESS)                                                              \
            return rt_result(try_code);                                                            \
    } while (0)

/* Ends the call with cudaErrorInvalidValue unless the condition holds. */
#define RT_NEED(condition) RT_TRY((condition) ? CUDA_SUCCESS : drv_error(CUDA_ERROR_INVALID_VALUE))

/* ---- The program's kernels and variables (registry.c) ---- */

/* Like rt_enter, for a call that names a kernel by its function on the host. */
int rt_enter_kernel(const void *host_function, drv_function **function);

/* Like rt_enter, for a call that names a variable by its address on the host. Either `data` or
 * `size` may be NULL. */
int rt_enter_symbol(const void *symbol, void **data, size_t *size);

/* Like rt_enter_kernel, for a kernel that may end up in a graph. It also takes the handle that
 * cudaGetFuncBySymbol gives. This one is in kernel.c. */
int rt_enter_launch(const void *kernel, drv_function **function);

/* These begin a copy to a variable or from one, and give the device's address for `size` bytes that
 * start `offset` bytes into it. `kind` is a cudaMemcpyKind. They are in symbol.c. */
int rt_find_destination(const void *symbol, size_t size, size_t offset, int kind, void **data);
int rt_find_source(const void *symbol, size_t size, size_t offset, int kind, void **data);

/* cudaLaunchConfig_t. */
typedef struct rt_launch_config {
    rt_dim3 grid, block;
    size_t shared_bytes;
    void *stream;
    const drv_launch_attribute *attributes;
    unsigned attribute_count;
} rt_launch_config;

/* Turns it into a configuration that has no arguments yet. It reports nothing. */
int rt_read_launch_config(const rt_launch_config *given, gsim_config *config);

#endif
