/* Copies and fills. This file is built twice: see standin/per_thread.h.
 *
 * Most come in two forms, with and without Async, which differ only in their drv_order. */
#include "standin/per_thread.h"
#include "standin/runtime/array.h"

/* `kind` is a cudaMemcpyKind. */
static int transfer(gsim_copy copy, int kind, drv_order order) {
    RT_TRY(rt_enter());
    RT_TRY(rt_direct_copy(&copy, kind));
    return rt_result(drv_transfer(rt_context(), copy, order));
}

/* ---- Contiguous bytes ---- */

static int copy_bytes(void *to, const void *from, size_t size, int kind, drv_order order) {
    const gsim_copy copy =
        drv_linear_copy((gsim_side){.data = to}, (gsim_side){.data = from}, size);
    return transfer(copy, kind, order);
}

GS_API int PTDS(cudaMemcpy)(void *to, const void *from, size_t size, int kind) {
    return copy_bytes(to, from, size, kind, standin_blocking());
}

GS_API int PTSZ(cudaMemcpyAsync)(void *to, const void *from, size_t size, int kind, void *stream) {
    return copy_bytes(to, from, size, kind, standin_async(stream));
}

/* CUDA has no per-thread names for these two. */
#ifndef STANDIN_PER_THREAD
static int copy_peer(void *to, int to_ordinal, const void *from, int from_ordinal, size_t size,
                     drv_order order) {
    drv_device *device;
    RT_TRY(drv_device_get(to_ordinal, &device));
    RT_TRY(drv_device_get(from_ordinal, &device));
    return copy_bytes(to, from, size, CUDA_MEMCPY_DEVICE_TO_DEVICE, order);
}

GS_API int cudaMemcpyPeer(void *to, int to_ordinal, const void *from, int from_ordinal,
                          size_t size) {
    return copy_peer(to, to_ordinal, from, from_ordinal, size, standin_blocking());
}

GS_API int cudaMemcpyPeerAsync(void *to, int to_ordinal, const void *from, int from_ordinal,
                               size_t size, void *stream) {
    return copy_peer(to, to_ordinal, from, from_ordinal, size, standin_async(stream));
}
#endif

/* ---- Pitched memory ---- */

static int copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                   size_t height, int kind, drv_order order) {
    const gsim_copy copy = {.to = {.data = to, .row_pitch = to_pitch},
                            .from = {.data = from, .row_pitch = from_pitch},
                            .width = width,
                            .rows = height,
                            .slices = 1};
    return transfer(copy, kind, order);
}

GS_API int PTDS(cudaMemcpy2D)(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, int kind) {
    return copy_2d(to, to_pitch, from, from_pitch, width, height, kind, standin_blocking());
}

GS_API int PTSZ(cudaMemcpy2DAsync)(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                   size_t width, size_t height, int kind, void *stream) {
    return copy_2d(to, to_pitch, from, from_pitch, width, height, kind, standin_async(stream));
}

static int copy_3d(const rt_copy_3d *given, drv_order order) {
    gsim_copy copy;
    RT_TRY(rt_enter());
    RT_TRY(rt_read_copy_3d(given, &copy));
    return rt_result(drv_transfer(rt_context(), copy, order));
}

GS_API int PTDS(cudaMemcpy3D)(const rt_copy_3d *parameters) {
    return copy_3d(parameters, standin_blocking());
}

GS_API int PTSZ(cudaMemcpy3DAsync)(const rt_copy_3d *parameters, void *stream) {
    return copy_3d(parameters, standin_async(stream));
}

/* One side of cudaMemcpy3DPeerParms. */
typedef struct peer_side {
    rt_side_3d side;
    int ordinal;
} peer_side;

typedef struct peer_copy_3d {
    peer_side from, to;
    drv_xyz extent;
} peer_copy_3d;

static int copy_peer_3d(const peer_copy_3d *given, drv_order order) {
    drv_device *device;
    RT_NEED(given);
    RT_TRY(drv_device_get(given->from.ordinal, &device));
    RT_TRY(drv_device_get(given->to.ordinal, &device));
    const rt_copy_3d copy = {.from = given->from.side,
                             .to = given->to.side,
                             .extent = given->extent,
                             .kind = CUDA_MEMCPY_DEVICE_TO_DEVICE};
    return copy_3d(&copy, order);
}

GS_API int PTDS(cudaMemcpy3DPeer)(const peer_copy_3d *parameters) {
    return copy_peer_3d(parameters, standin_blocking());
}

GS_API int PTSZ(cudaMemcpy3DPeerAsync)(const peer_copy_3d *parameters, void *stream) {
    return copy_peer_3d(parameters, standin_async(stream));
}

/* ---- Variables ---- */

static int copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset,
                          int kind, drv_order order) {
    void *to;
    RT_TRY(rt_find_destination(symbol, size, offset, kind, &to));
    return copy_bytes(to, from, size, kind, order);
}

GS_API int PTDS(cudaMemcpyToSymbol)(const void *symbol, const void *from, size_t size,
                                    size_t offset, int kind) {
    return copy_to_symbol(symbol, from, size, offset, kind, standin_blocking());
}

GS_API int PTSZ(cudaMemcpyToSymbolAsync)(const void *symbol, const void *from, size_t size,
                                         size_t offset, int kind, void *stream) {
    return copy_to_symbol(symbol, from, size, offset, kind, standin_async(stream));
}

static int copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset, int kind,
                            drv_order order) {
    void *from;
    RT_TRY(rt_find_source(symbol, size, offset, kind, &from));
    return copy_bytes(to, from, size, kind, order);
}

GS_API int PTDS(cudaMemcpyFromSymbol)(void *to, const void *symbol, size_t size, size_t offset,
                                      int kind) {
    return copy_from_symbol(to, symbol, size, offset, kind, standin_blocking());
}

GS_API int PTSZ(cudaMemcpyFromSymbolAsync)(void *to, const void *symbol, size_t size, size_t offset,
                                           int kind, void *stream) {
    return copy_from_symbol(to, symbol, size, offset, kind, standin_async(stream));
}

/* ---- Fills ---- */

static int fill_3d(rt_pitched memory, int value, drv_xyz extent, drv_order order) {
    gsim_copy fill = {.to =
                          drv_pitched_side(memory.data, memory.pitch, memory.height, (drv_xyz){0}),
                      .width = extent.x,
                      .rows = extent.y,
                      .slices = extent.z,
                      .is_fill = true,
                      .value = (unsigned char)value};
    fill.to.must_be_reachable = true;
    RT_TRY(rt_enter());
    return rt_result(drv_transfer(rt_context(), fill, order));
}

static int fill_2d(void *to, size_t pitch, int value, size_t width, size_t height,
                   drv_order order) {
    const rt_pitched memory = {.data = to, .pitch = pitch};
    return fill_3d(memory, value, (drv_xyz){.x = width, .y = height, .z = 1}, order);
}

GS_API int PTDS(cudaMemset)(void *to, int value, size_t size) {
    return fill_2d(to, size, value, size, 1, standin_blocking());
}

GS_API int PTSZ(cudaMemsetAsync)(void *to, int value, size_t size, void *stream) {
    return fill_2d(to, size, value, size, 1, standin_async(stream));
}

GS_API int PTDS(cudaMemset2D)(void *to, size_t pitch, int value, size_t width, size_t height) {
    return fill_2d(to, pitch, value, width, height, standin_blocking());
}

GS_API int PTSZ(cudaMemset2DAsync)(void *to, size_t pitch, int value, size_t width, size_t height,
                                   void *stream) {
    return fill_2d(to, pitch, value, width, height, standin_async(stream));
}

GS_API int PTDS(cudaMemset3D)(rt_pitched memory, int value, drv_xyz extent) {
    return fill_3d(memory, value, extent, standin_blocking());
}

GS_API int PTSZ(cudaMemset3DAsync)(rt_pitched memory, int value, drv_xyz extent, void *stream) {
    return fill_3d(memory, value, extent, standin_async(stream));
}
