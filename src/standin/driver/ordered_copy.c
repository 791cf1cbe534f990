/* Copies and fills. This file is built twice: see standin/per_thread.h.
 *
 * Most come in two forms, with and without Async, which differ only in their drv_order. */
#include "driver/array.h"
#include "standin/driver/driver.h"
#include "standin/per_thread.h"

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

/* ---- Runs of bytes in an array's first row ---- */

static drv_side_3d in_array(const drv_array *array, size_t offset) {
    return (drv_side_3d){.position.x = offset,
                         .memory = {.type = CUDA_MEMORYTYPE_ARRAY, .array = array}};
}

static drv_side_3d in_memory(int type, const void *data) {
    return (drv_side_3d){.memory = {.type = type, .host = data, .device = data}};
}

static int copy_3d(const drv_copy_3d *given, drv_order order) {
    gsim_copy copy;
    CU_TRY(cu_enter());
    CU_TRY(drv_read_copy_3d(given, &copy));
    return drv_report(drv_transfer(cu_context(), copy, order));
}

static int copy_row(drv_side_3d to, drv_side_3d from, size_t size, drv_order order) {
    const drv_copy_3d row = {.from = from, .to = to, .extent = {.x = size, .y = 1, .z = 1}};
    return copy_3d(&row, order);
}

GS_API int PTDS(cuMemcpyHtoA_v2)(drv_array *to, size_t offset, const void *from, size_t size) {
    return copy_row(in_array(to, offset), in_memory(CUDA_MEMORYTYPE_HOST, from), size,
                    standin_blocking());
}

GS_API int PTSZ(cuMemcpyHtoAAsync_v2)(drv_array *to, size_t offset, const void *from, size_t size,
                                      void *stream) {
    return copy_row(in_array(to, offset), in_memory(CUDA_MEMORYTYPE_HOST, from), size,
                    standin_async(stream));
}

GS_API int PTDS(cuMemcpyAtoH_v2)(void *to, const drv_array *from, size_t offset, size_t size) {
    return copy_row(in_memory(CUDA_MEMORYTYPE_HOST, to), in_array(from, offset), size,
                    standin_blocking());
}

GS_API int PTSZ(cuMemcpyAtoHAsync_v2)(void *to, const drv_array *from, size_t offset, size_t size,
                                      void *stream) {
    return copy_row(in_memory(CUDA_MEMORYTYPE_HOST, to), in_array(from, offset), size,
                    standin_async(stream));
}

GS_API int PTDS(cuMemcpyDtoA_v2)(drv_array *to, size_t offset, const void *from, size_t size) {
    return copy_row(in_array(to, offset), in_memory(CUDA_MEMORYTYPE_DEVICE, from), size,
                    standin_blocking());
}

GS_API int PTDS(cuMemcpyAtoD_v2)(void *to, const drv_array *from, size_t offset, size_t size) {
    return copy_row(in_memory(CUDA_MEMORYTYPE_DEVICE, to), in_array(from, offset), size,
                    standin_blocking());
}

GS_API int PTDS(cuMemcpyAtoA_v2)(drv_array *to, size_t to_offset, const drv_array *from,
                                 size_t from_offset, size_t size) {
    return copy_row(in_array(to, to_offset), in_array(from, from_offset), size, standin_blocking());
}

/* ---- Boxes, in pitched memory or in arrays ---- */

GS_API int PTDS(cuMemcpy3D_v2)(const drv_copy_3d *parameters) {
    return copy_3d(parameters, standin_blocking());
}

GS_API int PTSZ(cuMemcpy3DAsync_v2)(const drv_copy_3d *parameters, void *stream) {
    return copy_3d(parameters, standin_async(stream));
}

/* The contexts stand where the other struct has reserved members, and are ignored as above. */
GS_API int PTDS(cuMemcpy3DPeer)(const drv_copy_3d *parameters) {
    return copy_3d(parameters, standin_blocking());
}

GS_API int PTSZ(cuMemcpy3DPeerAsync)(const drv_copy_3d *parameters, void *stream) {
    return copy_3d(parameters, standin_async(stream));
}

typedef struct side_2d {
    size_t x, y;
    drv_typed_memory memory;
    size_t pitch;
} side_2d;

/* CUDA_MEMCPY2D. */
typedef struct parameters_2d {
    side_2d from, to;
    size_t width, height;
} parameters_2d;

static drv_side_3d as_3d(side_2d side) {
    return (drv_side_3d){
        .position = {.x = side.x, .y = side.y}, .memory = side.memory, .pitch = side.pitch};
}

static int copy_2d(const parameters_2d *given, drv_order order) {
    CU_NEED(given);
    const drv_copy_3d one_slice = {.from = as_3d(given->from),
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
