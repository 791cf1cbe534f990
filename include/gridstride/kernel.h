/* The user's own CUDA kernels, compiled at run time. On "sim" and "cpu" they are simulated. */
#ifndef GRIDSTRIDE_KERNEL_H
#define GRIDSTRIDE_KERNEL_H

#include "arg.h"

typedef struct gs_module gs_module;
typedef struct gs_kernel gs_kernel;

/* Each list ends with NULL. */
typedef struct gs_module_options {
    uint64_t size;
    const char *name;                /* the file name in the compiler's messages */
    const char *const *flags;        /* NVRTC's, such as "-DTILE=16" and "--use_fast_math" */
    const char *const *include_dirs; /* the working directory and the toolkit's are searched too */
    const char *const *instances;    /* template kernels to compile now, such as "scale<float>" */
} gs_module_options;

/* Compiles CUDA C++ of up to 16 MiB for the stream's device, or takes it from the cache. Text that
 * starts with .version is loaded as PTX. Blocks. */
GS_API gs_status gs_module_compile(gs_stream *stream, gs_module **module, const char *source,
                                   const gs_module_options *options);

/* Unloading waits for the device, and happens once no plan or variable of the module is left. */
GS_API void gs_module_release(gs_module *module);

/* Finds a kernel by its name in the source: "add", "ns::add" or "scale<float>". It belongs to the
 * module. A template or static kernel that `instances` did not list is compiled now, unless the
 * module has __device__ or __constant__ variables, which it could not share. */
GS_API gs_status gs_module_kernel(gs_module *module, gs_kernel **kernel, const char *name);

/* A __device__ or __constant__ variable of the global namespace, as a 1-D array of `dtype`. */
GS_API gs_status gs_module_variable(gs_stream *stream, gs_module *module, gs_array **array,
                                    const char *name, gs_dtype dtype);

/* In C: GS_OPTIONS(gs_launch_config, .grid = {blocks}, .block = {256}). */
typedef struct gs_launch_config {
    uint32_t size;
    uint32_t shared_bytes; /* dynamic shared memory, up to the device's limit */
    uint32_t grid[3];      /* y and z default to 1; x has no default */
    uint32_t block[3];
} gs_launch_config;

/* Checks the arguments against the kernel's parameters, then queues it. An array is passed as the
 * address of its first element, and must be contiguous. Blocks only for host buffers, and on
 * "cpu", where the kernel may use the memory of any array, and no other. */
GS_API gs_status gs_launch(gs_stream *stream, gs_kernel *kernel, const gs_launch_config *config,
                           const gs_arg *args, size_t arg_count);

#endif
