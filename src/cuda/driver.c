#include "cuda/driver.h"

#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>

enum { OLDEST_VERSION = 13000 };

#define SYMBOL(name, suffix, parameters) {"cu" #name suffix, offsetof(gs_driver, name)},
static const gs_symbol symbols[] = {GS_DRIVER_FUNCTIONS(SYMBOL)};

static gs_arena arena;
static gs_driver nvidia;
static const char *problem;

static const char *start(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return "no NVIDIA driver: libcuda.so.1 was not found. If this machine has an NVIDIA GPU, "
               "install driver 580 or later; in a container, pass the GPU in (docker run --gpus "
               "all)";
    if (dlsym(library, "gridstride_stands_in"))
        return "within Gridstride's commands the driver is the simulator's. Use the device sim, or "
               "give `gridstride run` the option --device cuda";
    int (*get_version)(int *) = NULL;
    if (!gs_library_bind(library, &(gs_symbol){"cuDriverGetVersion", 0}, 1, &get_version) &&
        get_version(&nvidia.version) == CU_STUB_LIBRARY)
        return "the libcuda.so.1 that was found is the toolkit's stub, not a driver; take its "
               "folder "
               "off LD_LIBRARY_PATH";
    if (nvidia.version < OLDEST_VERSION)
        return gs_format(
            &arena,
            "the NVIDIA driver is too old: it supports CUDA %d.%d, and 13.0 is needed. "
            "Install driver 580 or later",
            nvidia.version / 1000, nvidia.version % 1000 / 10);
    const char *missing = gs_library_bind(library, symbols, GS_LENGTH(symbols), &nvidia);
    if (missing)
        return gs_format(&arena, "libcuda.so.1 has no %s; reinstall the NVIDIA driver", missing);
    int result = nvidia.Init(0);
    if (result == CU_NO_DEVICE)
        return "the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    if (gs_driver_check(&nvidia, result, "starting the NVIDIA driver"))
        return gs_format(&arena, "%s; check nvidia-smi", gs_error_cause());
    return NULL;
}

static void load(void) {
    problem = start();
}

gs_status gs_driver_load(const gs_driver **driver) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *driver = &nvidia;
    return problem ? gs_fail(GS_ERROR_UNAVAILABLE, "%s", problem) : GS_OK;
}

gs_status gs_driver_check(const gs_driver *driver, int result, const char *doing) {
    if (result == 0)
        return GS_OK;
    const char *name = NULL;
    const char *text = NULL;
    driver->GetErrorName(result, &name);
    driver->GetErrorString(result, &text);
    if (driver->is_simulated)
        return gs_fail(result == CU_OUT_OF_MEMORY   ? GS_ERROR_MEMORY
                       : result == CU_INVALID_PTX   ? GS_ERROR_COMPILE
                       : result == CU_NOT_SUPPORTED ? GS_ERROR_UNSUPPORTED
                                                    : GS_ERROR_DEVICE,
                       "%s failed: %s (%s): %s", doing, text, name, gs_error_cause());
    bool is_fault = result == 700 || result == 710 || (result >= 714 && result <= 719);
    return gs_fail(result == CU_OUT_OF_MEMORY ? GS_ERROR_MEMORY : GS_ERROR_DEVICE,
                   "%s failed: %s (%s)%s", doing, text ? text : "an unknown error",
                   name ? name : "?",
                   is_fault ? ". A kernel has faulted, and CUDA refuses all further work in this "
                              "process; compute-sanitizer finds the line"
                            : "");
}
