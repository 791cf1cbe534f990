/* Copies and fills. */
#include "standin/calls.h"

enum { HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, BY_ADDRESS };

typedef struct volume_side {
    void *array;
    rt_extent position;
    rt_pitched memory;
} volume_side;

typedef struct volume_copy {
    volume_side from, to;
    rt_extent extent;
    int kind;
} volume_copy;

int RT_ORDERED(rt_transfer)(gsim_copy c, void *handle, bool syncs_memops) {
    gsim_stream *stream;
    c.call = GSIM_CALL_COPY_ASYNC;
    if (handle == RT_NO_STREAM) {
        c.call = syncs_memops ? GSIM_CALL_COPY_SYNCED : GSIM_CALL_COPY;
        handle = NULL;
    }
    RT_TRY(rt_enter_stream(RT_STREAM(handle), &stream));
    if (c.rows > 1 && (c.to.row_pitch < c.width || (!c.is_fill && c.from.row_pitch < c.width)))
        return rt_result(c.is_fill ? GSIM_INVALID_VALUE : RT_INVALID_PITCH);
    return rt_result(gsim_transfer(stream, &c));
}

static int copy(gsim_side to, gsim_side from, rt_extent size, int kind, void *handle) {
    RT_TRY(kind >= HOST_TO_HOST && kind <= BY_ADDRESS ? GSIM_OK : RT_INVALID_DIRECTION);
    to.must_be_reachable = kind == HOST_TO_DEVICE || kind == DEVICE_TO_DEVICE;
    from.must_be_reachable = kind == DEVICE_TO_HOST || kind == DEVICE_TO_DEVICE;
    return RT_ORDERED(rt_transfer)((gsim_copy){to, from, size.width, size.height, size.depth},
                                   handle, rt_syncs_memops());
}

GS_API int RT_ORDERED(cudaMemcpy2DAsync)(void *to, size_t to_pitch, const void *from,
                                         size_t from_pitch, size_t width, size_t height, int kind,
                                         void *stream) {
    return copy((gsim_side){to, to_pitch}, (gsim_side){from, from_pitch},
                (rt_extent){width, height, 1}, kind, stream);
}

GS_API int RT_BLOCKING(cudaMemcpy2D)(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                     size_t width, size_t height, int kind) {
    return RT_ORDERED(cudaMemcpy2DAsync)(to, to_pitch, from, from_pitch, width, height, kind,
                                         RT_NO_STREAM);
}

GS_API int RT_ORDERED(cudaMemcpyAsync)(void *to, const void *from, size_t size, int kind,
                                       void *stream) {
    return copy((gsim_side){to}, (gsim_side){from}, (rt_extent){size, 1, 1}, kind, stream);
}

GS_API int RT_BLOCKING(cudaMemcpy)(void *to, const void *from, size_t size, int kind) {
    return RT_ORDERED(cudaMemcpyAsync)(to, from, size, kind, RT_NO_STREAM);
}

static gsim_side side_of(rt_pitched memory, rt_extent at) {
    size_t slice = memory.pitch * memory.height;
    return (gsim_side){
        (void *)((uintptr_t)memory.data + at.depth * slice + at.height * memory.pitch + at.width),
        memory.pitch, slice};
}

GS_API int RT_ORDERED(cudaMemcpy3DAsync)(const volume_copy *c, void *stream) {
    RT_NEED(c && !c->from.array && !c->to.array);
    return copy(side_of(c->to.memory, c->to.position), side_of(c->from.memory, c->from.position),
                c->extent, c->kind, stream);
}

GS_API int RT_BLOCKING(cudaMemcpy3D)(const volume_copy *c) {
    return RT_ORDERED(cudaMemcpy3DAsync)(c, RT_NO_STREAM);
}

static int find_in_symbol(const void *symbol, size_t size, size_t offset, void **data) {
    size_t whole;
    int code = rt_enter();
    code = code ? code : rt_find_symbol(symbol, data, &whole);
    if (code || offset > whole || size > whole - offset)
        return code ? code : GSIM_INVALID_VALUE;
    *data = (char *)*data + offset;
    return GSIM_OK;
}

GS_API int RT_ORDERED(cudaMemcpyToSymbolAsync)(const void *symbol, const void *from, size_t size,
                                               size_t offset, int kind, void *stream) {
    void *to;
    RT_TRY(find_in_symbol(symbol, size, offset, &to));
    RT_TRY(kind == HOST_TO_HOST || kind == DEVICE_TO_HOST ? RT_INVALID_DIRECTION : GSIM_OK);
    return RT_ORDERED(cudaMemcpyAsync)(to, from, size, kind, stream);
}

GS_API int RT_BLOCKING(cudaMemcpyToSymbol)(const void *symbol, const void *from, size_t size,
                                           size_t offset, int kind) {
    return RT_ORDERED(cudaMemcpyToSymbolAsync)(symbol, from, size, offset, kind, RT_NO_STREAM);
}

GS_API int RT_ORDERED(cudaMemcpyFromSymbolAsync)(void *to, const void *symbol, size_t size,
                                                 size_t offset, int kind, void *stream) {
    void *from;
    RT_TRY(find_in_symbol(symbol, size, offset, &from));
    RT_TRY(kind == HOST_TO_HOST || kind == HOST_TO_DEVICE ? RT_INVALID_DIRECTION : GSIM_OK);
    return RT_ORDERED(cudaMemcpyAsync)(to, from, size, kind, stream);
}

GS_API int RT_BLOCKING(cudaMemcpyFromSymbol)(void *to, const void *symbol, size_t size,
                                             size_t offset, int kind) {
    return RT_ORDERED(cudaMemcpyFromSymbolAsync)(to, symbol, size, offset, kind, RT_NO_STREAM);
}

GS_API int RT_ORDERED(cudaMemset3DAsync)(rt_pitched memory, int value, rt_extent size,
                                         void *stream) {
    gsim_side to = side_of(memory, (rt_extent){0});
    to.must_be_reachable = true;
    return RT_ORDERED(rt_transfer)(
        (gsim_copy){
            to, {0}, size.width, size.height, size.depth, true, .value = (unsigned char)value},
        stream, rt_syncs_memops());
}

GS_API int RT_BLOCKING(cudaMemset3D)(rt_pitched memory, int value, rt_extent size) {
    return RT_ORDERED(cudaMemset3DAsync)(memory, value, size, RT_NO_STREAM);
}

GS_API int RT_ORDERED(cudaMemset2DAsync)(void *to, size_t pitch, int value, size_t width,
                                         size_t height, void *stream) {
    return RT_ORDERED(cudaMemset3DAsync)((rt_pitched){to, pitch}, value,
                                         (rt_extent){width, height, 1}, stream);
}

GS_API int RT_BLOCKING(cudaMemset2D)(void *to, size_t pitch, int value, size_t width,
                                     size_t height) {
    return RT_ORDERED(cudaMemset2DAsync)(to, pitch, value, width, height, RT_NO_STREAM);
}

GS_API int RT_ORDERED(cudaMemsetAsync)(void *to, int value, size_t size, void *stream) {
    return RT_ORDERED(cudaMemset2DAsync)(to, size, value, size, 1, stream);
}

GS_API int RT_BLOCKING(cudaMemset)(void *to, int value, size_t size) {
    return RT_ORDERED(cudaMemsetAsync)(to, value, size, RT_NO_STREAM);
}

#ifndef RT_PER_THREAD
GS_API int cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                               size_t size, void *stream) {
    RT_TRY(rt_check_device(to_device | from_device));
    return cudaMemcpyAsync(to, from, size, DEVICE_TO_DEVICE, stream);
}

GS_API int cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size) {
    return cudaMemcpyPeerAsync(to, to_device, from, from_device, size, RT_NO_STREAM);
}
#endif
