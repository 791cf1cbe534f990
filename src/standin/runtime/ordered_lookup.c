/* Looking up the driver's calls, for a program that links only the runtime. They come from the
 * stand-in driver, which is loaded when a program first asks. This file is built twice: see
 * standin/per_thread.h. */
#include "base/library.h"
#include "standin/per_thread.h"
#include "standin/runtime/runtime.h"

#include <dlfcn.h>

/* From the folder that has the stand-in runtime. */
static const char driver_path[] = "gridstride-files/libgridstride-cuda.so";

/* cuGetProcAddress_v2. */
typedef int driver_lookup(const char *name, void **function, int release, uint64_t flags,
                          int *status);

static int load_driver(driver_lookup **lookup) {
    gs_arena arena = {0};
    const char *folder = gs_library_directory(&arena, driver_path);
    void *library = dlopen(gs_format(&arena, "%s/%s", folder, driver_path), RTLD_NOW | RTLD_LOCAL);
    gs_arena_free(&arena);
    *lookup = library ? (driver_lookup *)dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (!*lookup)
        return drv_refuse(CUDA_ERROR_INSUFFICIENT_DRIVER,
                          "the stand-in for CUDA's driver cannot be loaded: %s", dlerror());
    return CUDA_SUCCESS;
}

GS_API int PTSZ(cudaGetDriverEntryPointByVersion)(const char *name, void **function,
                                                  unsigned release, uint64_t flags, int *status) {
    driver_lookup *lookup;
    RT_NEED(name && function && release <= DRV_VERSION);
    RT_NEED(flags <= CUDA_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    RT_TRY(rt_start());
    RT_TRY(load_driver(&lookup));
    if (flags == CUDA_GET_PROC_ADDRESS_DEFAULT && STANDIN_DEFAULT_STREAM)
        flags = CUDA_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    return rt_result(lookup(name, function, (int)release, flags, status));
}

GS_API int PTSZ(cudaGetDriverEntryPoint)(const char *name, void **function, uint64_t flags,
                                         int *status) {
    return PTSZ(cudaGetDriverEntryPointByVersion)(name, function, DRV_VERSION, flags, status);
}
