/* The user's own kernels, on any device. The cpu's run on the simulator. */
#ifndef GS_CUDA_MODULE_H
#define GS_CUDA_MODULE_H

#include "core/call.h"

#include <gridstride/kernel.h>

/* What a kernel's compiled form says of a parameter. */
typedef struct gs_parameter {
    int size;
    char kind; /* 'f' floating, 'i' an integer or a pointer, 'b' either, 's' a struct */
} gs_parameter;

/* module.c embeds these two at the start of its own. */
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

gs_status gs_cuda_module_compile(gs_device *device, const char *source,
                                 const gs_module_options *options, gs_module **module);
void gs_cuda_module_destroy(gs_module *module);
gs_status gs_cuda_module_kernel(gs_module *module, const char *name, gs_kernel **kernel);
gs_status gs_cuda_module_variable(gs_module *module, const char *name, void **data, size_t *bytes);
gs_status gs_cuda_launch(gs_call *call, gs_kernel *kernel, const gs_launch_config *config,
                         void **values);

#endif
