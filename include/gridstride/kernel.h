/* The user's own CUDA kernels, compiled at run time. On "sim" and "cpu" they are simulated. */
#ifndef GRIDSTRIDE_KERNEL_H
#define GRIDSTRIDE_KERNEL_H

#include "arg.h"

typedef struct gs_module gs_module;
typedef struct gs_kernel gs_kernel;

/* How to compile a module. Each list may be NULL, and otherwise ends with NULL. */
typedef struct gs_module_options {
    uint64_t size;
    const char *name;                /* the file name in the compiler's messages */
    const char *const *flags;        /* NVRTC's, such as "-DTILE=16" and "--use_fast_math" */
    const char *const *include_dirs; /* the working directory and the toolkit's are searched too */
    const char *const *instances;    /* template kernels to compile now, such as "scale<float>" */
} gs_module_options;

/* Compiles up to 16 MiB of CUDA C++ for the stream's device, or takes the result from the cache,
 * and blocks until that is done. Text that starts with .version is loaded as PTX. `*module` is
 * yours to release. Fails with GS_ERROR_COMPILE if the source is wrong, and with
 * GS_ERROR_UNAVAILABLE if NVRTC is needed and missing. */
GS_API gs_status gs_module_compile(gs_stream *stream, gs_module **module, const char *source,
                                   const gs_module_options *options);

/* Drops your reference to the module, which may be NULL. The module is unloaded once no plan uses
 * it and no array of one of its variables is left. Unloading waits for the device. */
GS_API void gs_module_release(gs_module *module);

/* Finds a kernel by its name in the source: "add", "ns::add" or "scale<float>". `*kernel` belongs
 * to the module, and is not released.
 *
 * A template or static kernel that `instances` did not list is compiled now, which blocks. That
 * fails if the module has __device__ or __constant__ variables, because the new code could not
 * share them. The call also fails if there is no such kernel. */
GS_API gs_status gs_module_kernel(gs_module *module, gs_kernel **kernel, const char *name);

/* Gives a __device__ or __constant__ variable of the global namespace as a 1-D array of `dtype`.
 * The array is the variable itself, not a copy. `*array` is yours to release, and keeps the module
 * loaded. Fails if there is no such variable, with GS_ERROR_INVALID if the stream is on another
 * device than the module, and with GS_ERROR_TYPE if the variable's size is not a multiple of the
 * type's. */
GS_API gs_status gs_module_variable(gs_stream *stream, gs_module *module, gs_array **array,
                                    const char *name, gs_dtype dtype);

/* The size of a launch. In C: GS_OPTIONS(gs_launch_config, .grid = {blocks}, .block = {256}). */
typedef struct gs_launch_config {
    uint32_t size;
    uint32_t shared_bytes; /* dynamic shared memory, up to the device's limit */
    uint32_t grid[3];      /* y and z default to 1; x has no default */
    uint32_t block[3];     /* y and z default to 1; x has no default */
} gs_launch_config;

/* Checks the arguments against the kernel's parameters, then queues the kernel. An array is passed
 * as the address of its first element, and arrays that overlap are not copied. The call blocks only
 * if an argument is a host buffer, or on "cpu". On "cpu" the kernel may use the memory of any
 * array, and no other host memory.
 *
 * Fails with GS_ERROR_TYPE if an argument does not suit its parameter, and with GS_ERROR_INVALID if
 * the number of arguments is wrong, an array is not contiguous, or the stream is on another device
 * than the module. It also fails if the launch is past the device's limits. */
GS_API gs_status gs_launch(gs_stream *stream, gs_kernel *kernel, const gs_launch_config *config,
                           const gs_arg *args, size_t arg_count);

#endif
