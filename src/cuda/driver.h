/* The part of CUDA's driver API that the back end uses, as a table of functions.
 *
 * The table is filled either from NVIDIA's library (driver.c) or from the simulator's driver core
 * (simulated.c), so the same planners run on both. Handles and device addresses are void *. */
#ifndef GS_CUDA_DRIVER_H
#define GS_CUDA_DRIVER_H

#include "base/cuda_constants.h"
#include "base/error.h"

#include <stdbool.h>

/* CUmemPoolProps. */
typedef struct gs_pool_properties {
    int allocation_type, handle_types, location_type, ordinal;
    char rest[72];
} gs_pool_properties;

/* A CUlaunchAttribute whose value is an int. */
typedef struct gs_launch_attribute {
    int64_t id;
    int value, rest[15];
} gs_launch_attribute;

/* CUlaunchConfig. */
typedef struct gs_extended_launch {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    const gs_launch_attribute *attributes;
    unsigned attribute_count;
} gs_extended_launch;

/* Each row is X(name, suffix, parameters). NVIDIA's symbol is "cu", the name and the suffix. */
#define GS_DRIVER_FUNCTIONS(X)                                                                     \
    X(Init, "", (unsigned flags))                                                                  \
    X(GetErrorName, "", (int result, const char **name))                                           \
    X(GetErrorString, "", (int result, const char **text))                                         \
    X(DeviceGetCount, "", (int *count))                                                            \
    X(DeviceGet, "", (int *device, int ordinal))                                                   \
    X(DeviceGetName, "", (char *name, int size, int device))                                       \
    X(DeviceGetAttribute, "", (int *value, int attribute, int device))                             \
    X(DeviceTotalMem, "_v2", (size_t * bytes, int device))                                         \
    X(DevicePrimaryCtxRetain, "", (void **context, int device))                                    \
    X(CtxGetCurrent, "", (void **context))                                                         \
    X(CtxSetCurrent, "", (void *context))                                                          \
    X(CtxSynchronize, "", (void))                                                                  \
    X(StreamCreate, "", (void **stream, unsigned flags))                                           \
    X(StreamDestroy, "_v2", (void *stream))                                                        \
    X(StreamGetCtx, "", (void *stream, void **context))                                            \
    X(StreamSynchronize, "", (void *stream))                                                       \
    X(StreamWaitEvent, "", (void *stream, void *event, unsigned flags))                            \
    X(EventCreate, "", (void **event, unsigned flags))                                             \
    X(EventDestroy, "_v2", (void *event))                                                          \
    X(EventRecord, "", (void *event, void *stream))                                                \
    X(EventQuery, "", (void *event))                                                               \
    X(EventSynchronize, "", (void *event))                                                         \
    X(EventElapsedTime, "_v2", (float *milliseconds, void *start, void *end))                      \
    X(MemGetInfo, "_v2", (size_t * free, size_t * total))                                          \
    X(MemPoolCreate, "", (void **pool, const gs_pool_properties *properties))                      \
    X(MemPoolSetAttribute, "", (void *pool, int attribute, void *value))                           \
    X(MemPoolTrimTo, "", (void *pool, size_t keep))                                                \
    X(MemAllocFromPoolAsync, "", (void **data, size_t bytes, void *pool, void *stream))            \
    X(MemFreeAsync, "", (void *data, void *stream))                                                \
    X(MemAlloc, "_v2", (void **data, size_t bytes))                                                \
    X(MemAllocManaged, "", (void **data, size_t bytes, unsigned flags))                            \
    X(MemFree, "_v2", (void *data))                                                                \
    X(MemHostAlloc, "", (void **data, size_t bytes, unsigned flags))                               \
    X(MemFreeHost, "", (void *data))                                                               \
    X(MemcpyAsync, "", (void *dst, const void *src, size_t bytes, void *stream))                   \
    X(MemsetD8Async, "", (void *dst, unsigned char value, size_t bytes, void *stream))             \
    X(PointerGetAttribute, "", (void *value, int attribute, const void *data))                     \
    X(ModuleLoadData, "", (void **module, const void *image))                                      \
    X(ModuleUnload, "", (void *module))                                                            \
    X(ModuleGetFunction, "", (void **function, void *module, const char *name))                    \
    X(ModuleGetGlobal, "_v2", (void **data, size_t *bytes, void *module, const char *name))        \
    X(FuncGetAttribute, "", (int *value, int attribute, void *function))                           \
    X(FuncSetAttribute, "", (void *function, int attribute, int value))                            \
    X(TensorMapEncodeTiled, "",                                                                    \
      (void *map, int type, uint32_t ndim, void *data, const int64_t *extents,                     \
       const int64_t *strides, const uint32_t *box, const uint32_t *steps, int interleave,         \
       int swizzle, int fetch, int fill))                                                          \
    X(LaunchKernelEx, "",                                                                          \
      (const gs_extended_launch *launch, void *function, void **values, void **extra))             \
    X(LaunchKernel, "",                                                                            \
      (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,        \
       unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **values,     \
       void **extra))

typedef struct gs_driver {
#define GS_MEMBER(name, suffix, parameters) int(*name) parameters;
    GS_DRIVER_FUNCTIONS(GS_MEMBER)
#undef GS_MEMBER
    int version; /* of CUDA, such as 13000 for 13.0 */

    /* The simulator takes only PTX, and lacks Init. When one of its calls fails, gs_error_cause
     * says why. */
    bool is_simulated;

    /* Gives reports the source of a module that is in no file. NULL for NVIDIA's driver. */
    void (*note_source)(void *module, const char *name, const char *text);

    /* Whether a checker wants the user's kernels compiled with -G. NULL for NVIDIA's driver. */
    bool (*wants_debug_code)(void);
} gs_driver;

/* Loads and starts NVIDIA's driver, once. The error says what to install. */
gs_status gs_driver_load(const gs_driver **driver);

/* Starts the simulator, and gives its table. */
gs_status gs_simulator_load(const gs_driver **driver);

/* Starts the simulator, and gives the table that runs the user's kernels for the cpu device. Its
 * launches run at once, on the host's own arrays. */
gs_status gs_simulator_load_for_host(const gs_driver **driver);

/* Turns the result of a driver's call into a status. A failure's message is "`doing` failed: ...".
 */
gs_status gs_driver_check(const gs_driver *driver, int result, const char *doing);

#endif
