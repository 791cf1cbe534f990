/* Copies and fills. This file is built twice: see standin/per_thread.h.
 *
 * Most come in two forms, with and without Async, which differ only in their drv_order. */
#include "standin/driver/driver.h"
#include "standin/per_thread.h"

/* Every copy and fill ends here. */
static int transfer(gsim_copy copy, drv_order order) {
    CU_TRY(cu_enter());
    return drv_report(drv_transfer(cu_context(), copy, order));
}

/* ---- Contiguous bytes ---- */

/* A side that the call says is the device's. */
static gsim_side on_device(const void *data) {
    return (gsim_side){.data = data, .must_be_reachable = true};
}

/* A side that may be any memory. */
static gsim_side anywhere(const void *data) {
    return (gsim_side){.data = data};
}

GS_API int PTDS(cuMemcpy)(void *to, const void *from, size_t size) {
    return transfer(drv_linear_copy(anywhere(to), anywhere(from), size), standin_blocking());
}

GS_API int PTSZ(cuMemcpyAsync)(void *to, const void *from, size_t size, void *stream) {
    return transfer(drv_linear_copy(anywhere(to), anywhere(from), size), standin_async(stream));
}

GS_API int PTDS(cuMemcpyHtoD_v2)(void *to, const void *from, size_t size) {
    return transfer(drv_linear_copy(on_device(to), anywhere(from), size), standin_blocking());
}

GS_API int PTSZ(cuMemcpyHtoDAsync_v2)(void *to, const void *from, size_t size, void *stream) {
    return transfer(drv_linear_copy(on_device(to), anywhere(from), size), standin_async(stream));
}

GS_API int PTDS(cuMemcpyDtoH_v2)(void *to, const void *from, size_t size) {
    return transfer(drv_linear_copy(anywhere(to), on_device(from), size), standin_blocking());
}

GS_API int PTSZ(cuMemcpyDtoHAsync_v2)(void *to, const void *from, size_t size, void *stream) {
    return transfer(drv_linear_copy(anywhere(to), on_device(from), size), standin_async(stream));
}

GS_API int PTDS(cuMemcpyDtoD_v2)(void *to, const void *from, size_t size) {
    return transfer(drv_linear_copy(on_device(to), on_device(from), size), standin_blocking());
}

GS_API int PTSZ(cuMemcpyDtoDAsync_v2)(void *to, const void *from, size_t size, void *stream) {
    return transfer(drv_linear_copy(on_device(to), on_device(from), size), standin_async(stream));
}

/* All contexts share the one device's memory, so this and the next ignore theirs. */
GS_API int PTDS(cuMemcpyPeer)(void *to, drv_context *to_context, const void *from,
                              drv_context *from_context, size_t size) {
    (void)to_context;
    (void)from_context;
    return PTDS(cuMemcpyDtoD_v2)(to, from, size);
}

GS_API int PTSZ(cuMemcpyPeerAsync)(void *to, drv_context *to_context, const void *from,
                                   drv_context *from_context, size_t size, void *stream) {
    (void)to_context;
    (void)from_context;
    return PTSZ(cuMemcpyDtoDAsync_v2)(to, from, size, stream);
}

/* ---- Pitched memory ---- */

/* The memory on one side. Its type says which of the other members counts. */
typedef struct typed_memory {
    int type;
    const void *host, *device;
    void *array; /* a CUarray, which the simulator lacks */
} typed_memory;

typedef struct side_3d {
    drv_xyz position;
    size_t level_of_detail;
    typed_memory memory;
    void *reserved;
    size_t pitch, height;
} side_3d;

/* CUDA_MEMCPY3D. */
typedef struct parameters_3d {
    side_3d from, to;
    drv_xyz extent;
} parameters_3d;

/* A pitch or a height of 0 stands for the copy's own width or height. */
static gsim_side side_of(const side_3d *given, drv_xyz extent) {
    const typed_memory *memory = &given->memory;
    const void *start = memory->type == CUDA_MEMORYTYPE_HOST ? memory->host : memory->device;
    const size_t pitch = given->pitch ? given->pitch : extent.x;
    const size_t height = given->height ? given->height : extent.y;
    gsim_side side = drv_pitched_side(start, pitch, height, given->position);
    side.must_be_reachable = memory->type == CUDA_MEMORYTYPE_DEVICE;
    return side;
}

static int copy_3d(const parameters_3d *given, drv_order order) {
    CU_NEED(given);
    CU_NEED(given->from.memory.type != CUDA_MEMORYTYPE_ARRAY);
    CU_NEED(given->to.memory.type != CUDA_MEMORYTYPE_ARRAY);
    const gsim_copy copy = {.to = side_of(&given->to, given->extent),
                            .from = side_of(&given->from, given->extent),
                            .width = given->extent.x,
                            .rows = given->extent.y,
                            .slices = given->extent.z};
    return transfer(copy, order);
}

GS_API int PTDS(cuMemcpy3D_v2)(const parameters_3d *parameters) {
    return copy_3d(parameters, standin_blocking());
}

GS_API int PTSZ(cuMemcpy3DAsync_v2)(const parameters_3d *parameters, void *stream) {
    return copy_3d(parameters, standin_async(stream));
}

typedef struct side_2d {
    size_t x, y;
    typed_memory memory;
    size_t pitch;
} side_2d;

/* CUDA_MEMCPY2D. */
typedef struct parameters_2d {
    side_2d from, to;
    size_t width, height;
} parameters_2d;

static side_3d as_3d(side_2d side) {
    return (side_3d){
        .position = {.x = side.x, .y = side.y}, .memory = side.memory, .pitch = side.pitch};
}

static int copy_2d(const parameters_2d *given, drv_order order) {
    CU_NEED(given);
    const parameters_3d one_slice = {.from = as_3d(given->from),
                                     .to = as_3d(given->to),
                                     .extent = {.x = given->width, .y = given->height, .z = 1}};
    return copy_3d(&one_slice, order);
}

GS_API int PTDS(cuMemcpy2D_v2)(const parameters_2d *parameters) {
    return copy_2d(parameters, standin_blocking());
}

GS_API int PTDS(cuMemcpy2DUnaligned_v2)(const parameters_2d *parameters) {
    return copy_2d(parameters, standin_blocking());
}

GS_API int PTSZ(cuMemcpy2DAsync_v2)(const parameters_2d *parameters, void *stream) {
    return copy_2d(parameters, standin_async(stream));
}

/* ---- Fills ---- */

/* Fills `height` rows, each with `width` words of `word_size` bytes. */
static int fill(void *to, size_t pitch, uint32_t word, unsigned char word_size, size_t width,
                size_t height, drv_order order) {
    CU_NEED((uintptr_t)to % word_size == 0 && pitch % word_size == 0);
    CU_NEED(width <= SIZE_MAX / word_size);
    const gsim_copy copy = {.to = {.data = to, .row_pitch = pitch, .must_be_reachable = true},
                            .width = width * word_size,
                            .rows = height,
                            .slices = 1,
                            .is_fill = true,
                            .value = (unsigned char)word,
                            .word_size = word_size,
                            .word = word};
    return transfer(copy, order);
}

GS_API int PTDS(cuMemsetD8_v2)(void *to, uint8_t word, size_t count) {
    return fill(to, 0, word, sizeof word, count, 1, standin_blocking());
}

GS_API int PTSZ(cuMemsetD8Async)(void *to, uint8_t word, size_t count, void *stream) {
    return fill(to, 0, word, sizeof word, count, 1, standin_async(stream));
}

GS_API int PTDS(cuMemsetD2D8_v2)(void *to, size_t pitch, uint8_t word, size_t width,
                                 size_t height) {
    return fill(to, pitch, word, sizeof word, width, height, standin_blocking());
}

GS_API int PTSZ(cuMemsetD2D8Async)(void *to, size_t pitch, uint8_t word, size_t width,
                                   size_t height, void *stream) {
    return fill(to, pitch, word, sizeof word, width, height, standin_async(stream));
}

GS_API int PTDS(cuMemsetD16_v2)(void *to, uint16_t word, size_t count) {
    return fill(to, 0, word, sizeof word, count, 1, standin_blocking());
}

GS_API int PTSZ(cuMemsetD16Async)(void *to, uint16_t word, size_t count, void *stream) {
    return fill(to, 0, word, sizeof word, count, 1, standin_async(stream));
}

GS_API int PTDS(cuMemsetD2D16_v2)(void *to, size_t pitch, uint16_t word, size_t width,
                                  size_t height) {
    return fill(to, pitch, word, sizeof word, width, height, standin_blocking());
}

GS_API int PTSZ(cuMemsetD2D16Async)(void *to, size_t pitch, uint16_t word, size_t width,
                                    size_t height, void *stream) {
    return fill(to, pitch, word, sizeof word, width, height, standin_async(stream));
}

GS_API int PTDS(cuMemsetD32_v2)(void *to, uint32_t word, size_t count) {
    return fill(to, 0, word, sizeof word, count, 1, standin_blocking());
}

GS_API int PTSZ(cuMemsetD32Async)(void *to, uint32_t word, size_t count, void *stream) {
    return fill(to, 0, word, sizeof word, count, 1, standin_async(stream));
}

GS_API int PTDS(cuMemsetD2D32_v2)(void *to, size_t pitch, uint32_t word, size_t width,
                                  size_t height) {
    return fill(to, pitch, word, sizeof word, width, height, standin_blocking());
}

GS_API int PTSZ(cuMemsetD2D32Async)(void *to, size_t pitch, uint32_t word, size_t width,
                                    size_t height, void *stream) {
    return fill(to, pitch, word, sizeof word, width, height, standin_async(stream));
}
