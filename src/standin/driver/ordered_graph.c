/* Capturing streams, and launching graphs. This file is built twice: see standin/per_thread.h. */
#include "standin/driver/spelling.h"

#include "standin/capture_calls.h"

/* ---- Earlier forms ---- */

GS_API int PTSZ(cuStreamBeginCapture)(void *stream) {
    return PTSZ(cuStreamBeginCapture_v2)(stream, CUDA_STREAM_CAPTURE_MODE_RELAXED);
}

GS_API int PTSZ(cuStreamGetCaptureInfo)(void *stream, int *status, uint64_t *id) {
    return describe_capture(stream, (drv_capture_info){.status = status, .id = id});
}

GS_API int PTSZ(cuStreamGetCaptureInfo_v2)(void *stream, int *status, uint64_t *id, drv_id *graph,
                                           const drv_id **nodes, size_t *count) {
    return PTSZ(cuStreamGetCaptureInfo_v3)(stream, status, id, graph, nodes, NULL, count);
}

GS_API int PTSZ(cuStreamUpdateCaptureDependencies)(void *stream, const drv_id *after, size_t count,
                                                   unsigned flags) {
    return PTSZ(cuStreamUpdateCaptureDependencies_v2)(stream, after, NULL, count, flags);
}
