/* Modules of the user's own kernels: compiling, loading and launching them. This serves every
 * device, since the cpu runs such kernels on the simulator. */
#ifndef GS_CUDA_MODULE_H
#define GS_CUDA_MODULE_H

#include "core/call.h"

#include <gridstride/kernel.h>

/* What a kernel's compiled form says of a parameter. */
typedef struct gs_parameter {
    int size;
    char kind; /* 'f' floating, 'i' an integer or a pointer, 'b' either, 's' a struct */
} gs_parameter;

/* The public parts of a module and of a kernel. module.c embeds each at the start of a larger
 * struct. */
struct gs_module {
    atomic_int references;
    gs_device *device;
};

struct gs_kernel {
    gs_module *module;
    const char *name;
    int parameter_count;
    gs_parameter *parameters;
};

/* Compiles CUDA source, or takes PTX, and loads it. The module starts with one reference. */
gs_status gs_cuda_module_compile(gs_device *device, const char *source,
                                 const gs_module_options *options, gs_module **module);

/* Waits for the device, and frees the module and its kernels. It leaves the last error
 * unchanged. */
void gs_cuda_module_destroy(gs_module *module);

/* Finds a kernel by its name or its symbol. An instance of a template is compiled on demand. */
gs_status gs_cuda_module_kernel(gs_module *module, const char *name, gs_kernel **kernel);

/* Gets the address and the size of a variable in device memory. */
gs_status gs_cuda_module_variable(gs_module *module, const char *name, void **data, size_t *bytes);

/* Checks a launch against the kernel's limits, and adds it to the call. `values` must live in
 * the call's arena. */
gs_status gs_cuda_launch(gs_call *call, gs_kernel *kernel, const gs_launch_config *config,
                         void **values);

#endif
