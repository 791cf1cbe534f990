/* The calls for graphs that take a stream, and that the runtime and the driver share. Each
 * stand-in's ordered_graph.c includes it, as graph_calls.h explains, so it is built twice. */
#include "driver/graph.h"
#include "standin/per_thread.h"

/* PTSZ, for a name that a macro makes. */
#define ORDERED(name) PTSZ(name)

GS_API int ORDERED(CALL_V2(StreamBeginCapture))(void *stream, int mode) {
    TRY(enter_stream(stream));
    return finish(drv_capture_begin(drv_context_default(), standin_stream(stream), NULL,
                                    (drv_dependencies){0}, mode));
}

GS_API int ORDERED(CALL(StreamBeginCaptureToGraph))(void *stream, drv_id graph, const drv_id *after,
                                                    const drv_edge_data *data, size_t count,
                                                    int mode) {
    TRY(enter_stream(stream));
    TRY(graph ? CUDA_SUCCESS : drv_error(CUDA_ERROR_INVALID_VALUE));
    return finish(drv_capture_begin(drv_context_default(), standin_stream(stream), graph,
                                    drv_after(after, data, count), mode));
}

GS_API int ORDERED(CALL(StreamEndCapture))(void *stream, drv_id *graph) {
    TRY(enter_stream(stream));
    return finish(drv_capture_end(drv_context_default(), standin_stream(stream), graph));
}

/* Libraries ask about the legacy stream to learn whether they may use it, so a checker is not told
 * of that answer. */
static int describe_capture(void *stream, drv_capture_info info) {
    TRY(enter());
    const int code = drv_capture_describe(drv_context_default(), standin_stream(stream), info);
    return code == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ? answer(code) : finish(code);
}

GS_API int ORDERED(CALL(StreamIsCapturing))(void *stream, int *status) {
    return describe_capture(stream, (drv_capture_info){.status = status});
}

GS_API int ORDERED(CALL_V3(StreamGetCaptureInfo))(void *stream, int *status, uint64_t *id,
                                                  drv_id *graph, const drv_id **nodes,
                                                  const drv_edge_data **data, size_t *count) {
    const drv_capture_info info = {
        .status = status, .id = id, .graph = graph, .nodes = nodes, .data = data, .count = count};
    return describe_capture(stream, info);
}

GS_API int ORDERED(CALL_V2(StreamUpdateCaptureDependencies))(void *stream, const drv_id *after,
                                                             const drv_edge_data *data,
                                                             size_t count, unsigned flags) {
    TRY(enter_stream(stream));
    return finish(drv_capture_update(drv_context_default(), standin_stream(stream),
                                     drv_after(after, data, count), flags));
}

GS_API int ORDERED(CALL(GraphLaunch))(drv_id exec, void *stream) {
    TRY(enter_stream(stream));
    return finish(drv_exec_launch(drv_context_default(), standin_stream(stream), exec));
}

GS_API int ORDERED(CALL(GraphUpload))(drv_id exec, void *stream) {
    TRY(enter_stream(stream));
    return finish(drv_exec_upload(drv_context_default(), standin_stream(stream), exec));
}

GS_API int ORDERED(CALL(GraphInstantiateWithParams))(drv_id *exec, drv_id graph,
                                                     drv_instantiation *how) {
    TRY(enter());
    TRY(how ? drv_graph_instantiate(exec, graph, how) : drv_error(CUDA_ERROR_INVALID_VALUE));
    if (!(how->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD))
        return CUDA_SUCCESS;
    const int code =
        drv_exec_upload(drv_context_default(), standin_stream(how->upload_stream), *exec);
    if (code != CUDA_SUCCESS) {
        how->result = CUDA_GRAPH_INSTANTIATE_ERROR;
        drv_exec_destroy(*exec);
    }
    return finish(code);
}
