/* The stand-in for CUDA's runtime: a skin on the simulator. It needs none of NVIDIA's headers, so
 * it declares the layouts of CUDA 13's types itself; tests/programs checks them against the real
 * ones. */
#ifndef GS_STANDIN_RUNTIME_H
#define GS_STANDIN_RUNTIME_H

#include "sim/sim.h"

#include <string.h>

#define RT_UUID "gridstride-sim"

enum {
    RT_VERSION = 13000,
    RT_INVALID_PITCH = 12,
    RT_INVALID_SYMBOL = 13,
    RT_INVALID_DIRECTION = 21,
    RT_MISSING_CONFIGURATION = 52,
    RT_INVALID_DEVICE = 101,
    RT_PEER_NOT_ENABLED = 705
};

typedef struct rt_dim3 {
    uint32_t x, y, z;
} rt_dim3;

typedef struct rt_pitched {
    void *data;
    size_t pitch, width, height;
} rt_pitched;

typedef struct rt_extent {
    size_t width, height, depth;
} rt_extent;

typedef struct rt_location {
    int type, id;
} rt_location;

/* The files named ordered_* are built twice: the second time with CUDA's suffixes for programs
 * whose default stream is each thread's own. */
#ifdef RT_PER_THREAD
#define RT_BLOCKING(name) name##_ptds
#define RT_ORDERED(name) name##_ptsz
#define RT_STREAM(handle) ((handle) ? (handle) : (void *)2)
#else
#define RT_BLOCKING(name) name
#define RT_ORDERED(name) name
#define RT_STREAM(handle) (handle)
#endif

/* Every call returns through this, which keeps an error for cudaGetLastError. It also prints what a
 * program would not find out from the code alone: a kernel's fault, or a thing that is not
 * simulated. */
int rt_result(int code);

/* Returns from a call if `step` fails. */
#define RT_TRY(step)                                                                               \
    do {                                                                                           \
        int try_code = (step);                                                                     \
        if (try_code)                                                                              \
            return rt_result(try_code);                                                            \
    } while (0)

#define RT_NEED(condition) RT_TRY((condition) ? GSIM_OK : GSIM_INVALID_VALUE)

/* state.c. The first starts the device; the second also gives its fault, as most calls do. */
int rt_start(void);
int rt_enter(void);
int rt_enter_stream(const void *handle, gsim_stream **stream);
int rt_check_device(int device);
void rt_prefer_capability(int capability);

/* Prints the message, once, and returns the code. */
int rt_refuse(int code, const char *format, ...) GS_PRINTF(2, 3);

/* Defines a call that says it is not simulated, for the lack of FEATURE. */
int rt_refuse_call(const char *name, const char *feature);
#define RT_REFUSE_AS(symbol, name)                                                                 \
    GS_API int symbol(void) {                                                                      \
        return rt_refuse_call(name, FEATURE);                                                      \
    }

/* registry.c, or the driver's own. A kernel is known by its function on the host, or by a handle.
 */
void rt_claim_thread(void);
int rt_find_kernel(const void *function, gsim_kernel **kernel);
int rt_find_symbol(const void *symbol, void **data, size_t *size);

/* device.c. The first says whether cudaDeviceSyncMemops is set. */
enum { RT_SYNC_MEMOPS = 0x80 };
bool rt_syncs_memops(void);
void rt_reset_device_flags(void);

/* kernel.c: the configuration between <<< and >>>. */
int rt_launch(const void *function, gsim_config config, const void *stream);

/* memory.c */
int rt_allocate(void **data, size_t size, gsim_memory memory, unsigned flags);
int rt_check_managed(const void *data, size_t size);
int rt_check_pool(const void *pool);

#endif
