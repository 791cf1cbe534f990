/* Loading NVIDIA's driver into the table of driver functions, and turning any driver's error codes
 * into the library's errors.
 *
 * The driver is loaded at run time, so that one binary runs with or without it. That is tried only
 * once. If it fails, the reason is kept and given to every later caller. */
#include "cuda/driver.h"

#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>

enum { OLDEST_VERSION = 13000 };

#define SYMBOL(function, suffix, parameters)                                                       \
    {.name = "cu" #function suffix, .offset = offsetof(gs_driver, function)},
static const gs_symbol symbols[] = {GS_DRIVER_FUNCTIONS(SYMBOL)};

static gs_arena arena;
static gs_driver nvidia;
static const char *problem;

/* Sets nvidia.version. Returns what is wrong with that version, or NULL. This comes before the
 * other symbols are looked up, because an old driver lacks some of them. */
static const char *check_version(void *library) {
    static const gs_symbol symbol = {.name = "cuDriverGetVersion"};
    int (*get_version)(int *version) = NULL;
    gs_library_bind(library, &symbol, 1, &get_version);
    if (get_version && get_version(&nvidia.version) == CUDA_ERROR_STUB_LIBRARY)
        return "the libcuda.so.1 that was found is the toolkit's stub, not a driver; take its "
               "folder off LD_LIBRARY_PATH";
    if (nvidia.version >= OLDEST_VERSION)
        return NULL;
    return gs_format(&arena,
                     "the NVIDIA driver is too old: it supports CUDA %d.%d, and 13.0 is needed. "
                     "Install driver 580 or later",
                     nvidia.version / 1000, nvidia.version % 1000 / 10);
}

/* Fills the table and initialises the driver. Returns what went wrong, or NULL. */
static const char *start(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return "no NVIDIA driver: libcuda.so.1 was not found. If this machine has an NVIDIA GPU, "
               "install driver 580 or later; in a container, pass the GPU in (docker run --gpus "
               "all)";
    if (dlsym(library, "gridstride_stands_in"))
        return "within Gridstride's commands the driver is the simulator's. Use the device sim, or "
               "give `gridstride run` the option --device cuda";
    const char *wrong_version = check_version(library);
    if (wrong_version)
        return wrong_version;
    const char *missing = gs_library_bind(library, symbols, GS_LENGTH(symbols), &nvidia);
    if (missing)
        return gs_format(&arena, "libcuda.so.1 has no %s; reinstall the NVIDIA driver", missing);
    const int result = nvidia.Init(0);
    if (result == CUDA_ERROR_NO_DEVICE)
        return "the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    if (gs_driver_check(&nvidia, result, "starting the NVIDIA driver") != GS_OK)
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

static gs_status status_of(const gs_driver *driver, int result) {
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return GS_ERROR_MEMORY;
    if (driver->is_simulated && result == CUDA_ERROR_INVALID_PTX)
        return GS_ERROR_COMPILE;
    if (driver->is_simulated && result == CUDA_ERROR_NOT_SUPPORTED)
        return GS_ERROR_UNSUPPORTED;
    return GS_ERROR_DEVICE;
}

static bool is_kernel_fault(int result) {
    switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED: return true;
    default: return false;
    }
}

gs_status gs_driver_check(const gs_driver *driver, int result, const char *doing) {
    if (result == CUDA_SUCCESS)
        return GS_OK;
    const gs_status status = status_of(driver, result);
    const char *name = NULL;
    const char *text = NULL;
    driver->GetErrorName(result, &name);
    driver->GetErrorString(result, &text);
    if (driver->is_simulated)
        return gs_fail(status, "%s failed: %s (%s): %s", doing, text, name, gs_error_cause());
    const char *advice = "";
    if (is_kernel_fault(result))
        advice = ". A kernel has faulted, and CUDA refuses all further work in this process; "
                 "compute-sanitizer finds the line";
    return gs_fail(status, "%s failed: %s (%s)%s", doing, text ? text : "an unknown error",
                   name ? name : "?", advice);
}
