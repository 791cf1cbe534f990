/* What the runtime's calls for arrays, textures and copies share. None of these reports. */
#ifndef GS_STANDIN_RUNTIME_ARRAY_H
#define GS_STANDIN_RUNTIME_ARRAY_H

#include "driver/array.h"
#include "standin/runtime/runtime.h"

/* ---- Formats (array.c) ---- */

/* cudaChannelFormatDesc. */
typedef struct rt_channels {
    int bits[GSIM_CHANNELS];
    int kind;
} rt_channels;

int rt_read_channels(const rt_channels *given, drv_format *format);

/* The opposite, for a format that the core has accepted. */
rt_channels rt_channels_of(drv_format format);

/* ---- Copies (copy.c) ---- */

static inline bool rt_is_to_device(int kind) {
    return kind == CUDA_MEMCPY_HOST_TO_DEVICE || kind == CUDA_MEMCPY_DEVICE_TO_DEVICE;
}

static inline bool rt_is_from_device(int kind) {
    return kind == CUDA_MEMCPY_DEVICE_TO_HOST || kind == CUDA_MEMCPY_DEVICE_TO_DEVICE;
}

/* Checks a copy's cudaMemcpyKind and its pitches, and marks the sides that the kind says are the
 * device's. A side that is marked already, such as an array, must not be said to be the host's. */
int rt_direct_copy(gsim_copy *copy, int kind);

typedef struct rt_side_3d {
    const drv_array *array;
    drv_xyz position; /* in an array, `x` counts texels */
    rt_pitched memory;
} rt_side_3d;

/* cudaMemcpy3DParms. */
typedef struct rt_copy_3d {
    rt_side_3d from, to;
    drv_xyz extent; /* if either side is an array, `x` counts its texels */
    int kind;
} rt_copy_3d;

/* Checks such a copy, as rt_direct_copy does too, and describes it for drv_transfer. */
int rt_read_copy_3d(const rt_copy_3d *given, gsim_copy *copy);

#endif
