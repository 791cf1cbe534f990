/* Copies to, from and between arrays. This file is built twice: see standin/per_thread.h.
 *
 * In all of these calls, offsets and widths count bytes. */
#include "standin/per_thread.h"
#include "standin/runtime/array.h"

/* One side, as a call names it: a position in an array, or else memory and its pitch. */
typedef struct place {
    bool is_array;
    const void *data;
    size_t x, y, pitch;
} place;

static place in_array(const drv_array *array, size_t x, size_t y) {
    return (place){.is_array = true, .data = array, .x = x, .y = y};
}

static place in_memory(const void *data, size_t pitch) {
    return (place){.data = data, .pitch = pitch};
}

/* A copy that is no box is a run of bytes, which goes on from each row to the next. */
static int read_side(place at, const gsim_copy *copy, bool is_box, gsim_side *side) {
    if (!at.is_array) {
        *side = (gsim_side){.data = at.data, .row_pitch = at.pitch};
        return CUDA_SUCCESS;
    }
    if (!is_box)
        return drv_array_run(at.data, at.x, at.y, copy->width, side);
    const drv_xyz extent = {.x = copy->width, .y = copy->rows, .z = 1};
    return drv_array_box(at.data, (drv_xyz){.x = at.x, .y = at.y}, extent, side);
}

static int transfer(place to, place from, gsim_copy copy, bool is_box, int kind, drv_order order) {
    RT_TRY(rt_enter());
    if (!copy.width || !copy.rows)
        return CUDA_SUCCESS;
    RT_TRY(read_side(to, &copy, is_box, &copy.to));
    RT_TRY(read_side(from, &copy, is_box, &copy.from));
    RT_TRY(rt_direct_copy(&copy, kind));
    return rt_result(drv_transfer(rt_context(), copy, order));
}

/* ---- Boxes ---- */

static int copy_box(place to, place from, size_t width, size_t height, int kind, drv_order order) {
    const gsim_copy copy = {.width = width, .rows = height, .slices = 1};
    return transfer(to, from, copy, true, kind, order);
}

GS_API int PTDS(cudaMemcpy2DToArray)(drv_array *to, size_t x, size_t y, const void *from,
                                     size_t pitch, size_t width, size_t height, int kind) {
    return copy_box(in_array(to, x, y), in_memory(from, pitch), width, height, kind,
                    standin_blocking());
}

GS_API int PTSZ(cudaMemcpy2DToArrayAsync)(drv_array *to, size_t x, size_t y, const void *from,
                                          size_t pitch, size_t width, size_t height, int kind,
                                          void *stream) {
    return copy_box(in_array(to, x, y), in_memory(from, pitch), width, height, kind,
                    standin_async(stream));
}

GS_API int PTDS(cudaMemcpy2DFromArray)(void *to, size_t pitch, const drv_array *from, size_t x,
                                       size_t y, size_t width, size_t height, int kind) {
    return copy_box(in_memory(to, pitch), in_array(from, x, y), width, height, kind,
                    standin_blocking());
}

GS_API int PTSZ(cudaMemcpy2DFromArrayAsync)(void *to, size_t pitch, const drv_array *from, size_t x,
                                            size_t y, size_t width, size_t height, int kind,
                                            void *stream) {
    return copy_box(in_memory(to, pitch), in_array(from, x, y), width, height, kind,
                    standin_async(stream));
}

GS_API int PTDS(cudaMemcpy2DArrayToArray)(drv_array *to, size_t to_x, size_t to_y,
                                          const drv_array *from, size_t from_x, size_t from_y,
                                          size_t width, size_t height, int kind) {
    return copy_box(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height, kind,
                    standin_blocking());
}

/* ---- Runs ---- */

static int copy_run(place to, place from, size_t size, int kind, drv_order order) {
    const gsim_copy copy = {.width = size, .rows = 1, .slices = 1};
    return transfer(to, from, copy, false, kind, order);
}

GS_API int PTDS(cudaMemcpyToArray)(drv_array *to, size_t x, size_t y, const void *from, size_t size,
                                   int kind) {
    return copy_run(in_array(to, x, y), in_memory(from, 0), size, kind, standin_blocking());
}

GS_API int PTSZ(cudaMemcpyToArrayAsync)(drv_array *to, size_t x, size_t y, const void *from,
                                        size_t size, int kind, void *stream) {
    return copy_run(in_array(to, x, y), in_memory(from, 0), size, kind, standin_async(stream));
}

GS_API int PTDS(cudaMemcpyFromArray)(void *to, const drv_array *from, size_t x, size_t y,
                                     size_t size, int kind) {
    return copy_run(in_memory(to, 0), in_array(from, x, y), size, kind, standin_blocking());
}

GS_API int PTSZ(cudaMemcpyFromArrayAsync)(void *to, const drv_array *from, size_t x, size_t y,
                                          size_t size, int kind, void *stream) {
    return copy_run(in_memory(to, 0), in_array(from, x, y), size, kind, standin_async(stream));
}

GS_API int PTDS(cudaMemcpyArrayToArray)(drv_array *to, size_t to_x, size_t to_y,
                                        const drv_array *from, size_t from_x, size_t from_y,
                                        size_t size, int kind) {
    return copy_run(in_array(to, to_x, to_y), in_array(from, from_x, from_y), size, kind,
                    standin_blocking());
}
