/* Copies and fills. */
#include "standin/driver/driver.h"

enum { ON_HOST = 1, ON_DEVICE = 2, IN_ARRAY = 3 };

static int transfer(gsim_copy copy, void *stream) {
    RT_TRY(drv_enter());
    RT_NEED(copy.rows < 2 || (copy.to.row_pitch >= copy.width &&
                              (copy.is_fill || copy.from.row_pitch >= copy.width)));
    return RT_ORDERED(rt_transfer)(copy, stream, drv_syncs_memops());
}

static int copy_bytes(void *to, bool to_device, const void *from, bool from_device, size_t size,
                      void *stream) {
    return transfer((gsim_copy){{to, .must_be_reachable = to_device},
                                {from, .must_be_reachable = from_device},
                                size,
                                1,
                                1},
                    stream);
}

/* Both forms of a copy whose sides must, or need not, be the device's. */
#define COPIES(blocking, ordered, to_device, from_device)                                          \
    GS_API int RT_BLOCKING(blocking)(void *to, const void *from, size_t size) {                    \
        return copy_bytes(to, to_device, from, from_device, size, RT_NO_STREAM);                   \
    }                                                                                              \
    GS_API int RT_ORDERED(ordered)(void *to, const void *from, size_t size, void *stream) {        \
        return copy_bytes(to, to_device, from, from_device, size, stream);                         \
    }

COPIES(cuMemcpy, cuMemcpyAsync, false, false)
COPIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, true, false)
COPIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, false, true)
COPIES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, true, true)

GS_API int RT_ORDERED(cuMemcpyPeerAsync)(void *to, void *to_context, const void *from,
                                         void *from_context, size_t size, void *stream) {
    (void)to_context;
    (void)from_context;
    return copy_bytes(to, true, from, true, size, stream);
}

GS_API int RT_BLOCKING(cuMemcpyPeer)(void *to, void *to_context, const void *from,
                                     void *from_context, size_t size) {
    return RT_ORDERED(cuMemcpyPeerAsync)(to, to_context, from, from_context, size, RT_NO_STREAM);
}

typedef struct place {
    int type;
    const char *host, *device;
    void *array;
} place;

typedef struct plane_side {
    size_t x, y;
    place memory;
    size_t pitch;
} plane_side;

typedef struct plane_copy {
    plane_side from, to;
    size_t width, height;
} plane_copy;

typedef struct volume_side {
    size_t x, y, z, level;
    place memory;
    void *context;
    size_t pitch, height;
} volume_side;

typedef struct volume_copy {
    volume_side from, to;
    rt_extent extent;
} volume_copy;

/* A pitch or a height of 0 stands for the copy's own. */
static gsim_side side_of(const volume_side *side, rt_extent extent) {
    const size_t pitch = side->pitch ? side->pitch : extent.width;
    const size_t slice = pitch * (side->height ? side->height : extent.height);
    const char *start = side->memory.type == ON_HOST ? side->memory.host : side->memory.device;
    return (gsim_side){(void *)((uintptr_t)start + side->z * slice + side->y * pitch + side->x),
                       pitch, slice, side->memory.type == ON_DEVICE};
}

GS_API int RT_ORDERED(cuMemcpy3DAsync_v2)(const volume_copy *c, void *stream) {
    RT_NEED(c && c->from.memory.type != IN_ARRAY && c->to.memory.type != IN_ARRAY);
    return transfer((gsim_copy){side_of(&c->to, c->extent), side_of(&c->from, c->extent),
                                c->extent.width, c->extent.height, c->extent.depth},
                    stream);
}

GS_API int RT_BLOCKING(cuMemcpy3D_v2)(const volume_copy *c) {
    return RT_ORDERED(cuMemcpy3DAsync_v2)(c, RT_NO_STREAM);
}

static volume_side as_volume(plane_side side) {
    return (volume_side){side.x, side.y, .memory = side.memory, .pitch = side.pitch};
}

GS_API int RT_ORDERED(cuMemcpy2DAsync_v2)(const plane_copy *c, void *stream) {
    RT_NEED(c);
    return RT_ORDERED(cuMemcpy3DAsync_v2)(
        &(volume_copy){as_volume(c->from), as_volume(c->to), {c->width, c->height, 1}}, stream);
}

GS_API int RT_BLOCKING(cuMemcpy2D_v2)(const plane_copy *c) {
    return RT_ORDERED(cuMemcpy2DAsync_v2)(c, RT_NO_STREAM);
}

GS_API int RT_BLOCKING(cuMemcpy2DUnaligned_v2)(const plane_copy *c) {
    return RT_ORDERED(cuMemcpy2DAsync_v2)(c, RT_NO_STREAM);
}

static int fill(void *to, size_t pitch, uint32_t value, unsigned size, size_t width, size_t height,
                void *stream) {
    RT_NEED(((uintptr_t)to | pitch) % size == 0 && width <= SIZE_MAX / size);
    gsim_copy c = {{to, pitch, 0, true}, {0}, width * size, height, 1, true};
    c.value = (unsigned char)value;
    c.word = value;
    c.word_size = (unsigned char)size;
    return transfer(c, stream);
}

/* The four forms of a fill with words of that many bits. */
#define FILLS(bits, word)                                                                          \
    GS_API int RT_BLOCKING(cuMemsetD##bits##_v2)(void *to, word value, size_t count) {             \
        return fill(to, 0, value, sizeof value, count, 1, RT_NO_STREAM);                           \
    }                                                                                              \
    GS_API int RT_ORDERED(cuMemsetD##bits##Async)(void *to, word value, size_t count,              \
                                                  void *stream) {                                  \
        return fill(to, 0, value, sizeof value, count, 1, stream);                                 \
    }                                                                                              \
    GS_API int RT_BLOCKING(cuMemsetD2D##bits##_v2)(void *to, size_t pitch, word value,             \
                                                   size_t width, size_t height) {                  \
        return fill(to, pitch, value, sizeof value, width, height, RT_NO_STREAM);                  \
    }                                                                                              \
    GS_API int RT_ORDERED(cuMemsetD2D##bits##Async)(void *to, size_t pitch, word value,            \
                                                    size_t width, size_t height, void *stream) {   \
        return fill(to, pitch, value, sizeof value, width, height, stream);                        \
    }

FILLS(8, uint8_t)
FILLS(16, uint16_t)
FILLS(32, uint32_t)
