/* A libcuda.so.1 with host memory that runs no kernel. It lets a machine with no GPU test what
 * happens before a launch: the planners, NVRTC, argument checks, and the messages for a bad driver.
 * FAKE_VERSION, FAKE_INIT and FAKE_MAJOR set its version, cuInit's result and its capability;
 * FAKE_LARGEST is the most that it allocates at once. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

static int setting(const char *name, int otherwise) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

int cuDriverGetVersion(int *version) {
    *version = setting("FAKE_VERSION", 13000);
    return 0;
}

int cuInit(void) {
    return setting("FAKE_INIT", 0);
}

int cuGetErrorName(int result, const char **name) {
    *name = result == 2 ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_FAKE";
    return 0;
}

int cuDeviceGetCount(int *count) {
    *count = 1;
    return 0;
}

int cuDeviceGetName(char *name, int size) {
    snprintf(name, (size_t)size, "Fake GPU");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute) {
    const int values[128] = {[1] = 1024,
                             [10] = 32,
                             [16] = 132,
                             [75] = setting("FAKE_MAJOR", 9),
                             [76] = setting("FAKE_MINOR", 0),
                             [97] = 65536,
                             [115] = 1};
    *value = values[attribute];
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes) {
    *bytes = (size_t)16 << 30;
    return 0;
}

int cuFuncGetAttribute(int *value, int attribute) {
    *value = attribute == 0 ? 1024 : 0;
    return 0;
}

int cuMemcpyAsync(void *dst, const void *src, size_t bytes) {
    memmove(dst, src, bytes);
    return 0;
}

/* The C calling convention lets these ignore the arguments that they do not need. */
#define ALLOCATES(name)                                                                            \
    int name(void **data, size_t bytes) {                                                          \
        return bytes > (size_t)setting("FAKE_LARGEST", 1 << 30) ||                                 \
                       posix_memalign(data, 256, bytes)                                            \
                   ? 2                                                                             \
                   : 0;                                                                            \
    }
#define FREES(name)                                                                                \
    int name(void *data) {                                                                         \
        free(data);                                                                                \
        return 0;                                                                                  \
    }
#define MAKES_HANDLE(name)                                                                         \
    int name(void **handle) {                                                                      \
        static char object;                                                                        \
        *handle = &object;                                                                         \
        return 0;                                                                                  \
    }
#define SUCCEEDS(name)                                                                             \
    int name(void) {                                                                               \
        return 0;                                                                                  \
    }

/* clang-format off */
ALLOCATES(cuMemAllocFromPoolAsync) ALLOCATES(cuMemAlloc_v2) ALLOCATES(cuMemAllocManaged)
ALLOCATES(cuMemHostAlloc) FREES(cuMemFreeAsync) FREES(cuMemFree_v2) FREES(cuMemFreeHost)
MAKES_HANDLE(cuDevicePrimaryCtxRetain) MAKES_HANDLE(cuStreamCreate) MAKES_HANDLE(cuEventCreate)
MAKES_HANDLE(cuMemPoolCreate) MAKES_HANDLE(cuModuleLoadData) MAKES_HANDLE(cuModuleGetFunction)
SUCCEEDS(cuGetErrorString) SUCCEEDS(cuDeviceGet) SUCCEEDS(cuCtxGetCurrent) SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxSynchronize) SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamGetCtx)
SUCCEEDS(cuStreamSynchronize) SUCCEEDS(cuStreamWaitEvent) SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventQuery) SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuEventElapsedTime_v2) SUCCEEDS(cuMemGetInfo_v2) SUCCEEDS(cuMemPoolSetAttribute)
SUCCEEDS(cuMemPoolTrimTo) SUCCEEDS(cuMemsetD8Async) SUCCEEDS(cuPointerGetAttribute)
SUCCEEDS(cuModuleUnload) SUCCEEDS(cuModuleGetGlobal_v2) SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuLaunchKernel) SUCCEEDS(cuLaunchKernelEx) SUCCEEDS(cuTensorMapEncodeTiled)
    /* clang-format on */
