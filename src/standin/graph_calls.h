/* The calls on whole graphs, edges and executable graphs that the runtime and the driver share.
 *
 * The two give them the same parameters under different names. So each stand-in includes this file
 * once, after its own spelling.h, which defines CALL, CALL_V2, TRY, enter, finish and answer. */
#include "driver/graph.h"

/* ---- Graphs ---- */

GS_API int CALL(GraphCreate)(drv_id *graph, unsigned flags) {
    TRY(enter());
    return finish(drv_graph_create(drv_context_default(), graph, flags));
}

GS_API int CALL(GraphDestroy)(drv_id graph) {
    TRY(enter());
    return finish(drv_graph_destroy(graph));
}

GS_API int CALL(GraphClone)(drv_id *clone, drv_id graph) {
    TRY(enter());
    return finish(drv_graph_clone(clone, graph));
}

GS_API int CALL(GraphNodeFindInClone)(drv_id *found, drv_id node, drv_id clone) {
    TRY(enter());
    return finish(drv_graph_find_in_clone(found, node, clone));
}

GS_API int CALL(GraphGetNodes)(drv_id graph, drv_id *nodes, size_t *count) {
    TRY(enter());
    return finish(drv_graph_nodes(graph, false, nodes, count));
}

GS_API int CALL(GraphGetRootNodes)(drv_id graph, drv_id *nodes, size_t *count) {
    TRY(enter());
    return finish(drv_graph_nodes(graph, true, nodes, count));
}

GS_API int CALL(GraphDestroyNode)(drv_id node) {
    TRY(enter());
    return finish(drv_graph_destroy_node(node));
}

GS_API int CALL(GraphNodeGetType)(drv_id node, int *type) {
    TRY(enter());
    return finish(drv_node_type(node, type));
}

GS_API int CALL(GraphDebugDotPrint)(drv_id graph, const char *path, unsigned flags) {
    TRY(enter());
    return finish(drv_graph_print(graph, path, flags));
}

/* ---- Edges ---- */

GS_API int CALL_V2(GraphAddDependencies)(drv_id graph, const drv_id *from, const drv_id *to,
                                         const drv_edge_data *data, size_t count) {
    TRY(enter());
    return finish(drv_graph_add_edges(graph, from, drv_after(to, data, count)));
}

GS_API int CALL_V2(GraphRemoveDependencies)(drv_id graph, const drv_id *from, const drv_id *to,
                                            const drv_edge_data *data, size_t count) {
    TRY(enter());
    return finish(drv_graph_remove_edges(graph, from, drv_after(to, data, count)));
}

GS_API int CALL_V2(GraphGetEdges)(drv_id graph, drv_id *from, drv_id *to, drv_edge_data *data,
                                  size_t *count) {
    TRY(enter());
    return finish(drv_graph_edges(graph, from, to, data, count));
}

GS_API int CALL_V2(GraphNodeGetDependencies)(drv_id node, drv_id *nodes, drv_edge_data *data,
                                             size_t *count) {
    TRY(enter());
    return finish(drv_node_dependencies(node, nodes, data, count));
}

GS_API int CALL_V2(GraphNodeGetDependentNodes)(drv_id node, drv_id *nodes, drv_edge_data *data,
                                               size_t *count) {
    TRY(enter());
    return finish(drv_node_dependents(node, nodes, data, count));
}

/* ---- The attributes of a kernel's node ---- */

GS_API int CALL(GraphKernelNodeGetAttribute)(drv_id node, int attribute, void *value) {
    TRY(enter());
    return finish(drv_node_attribute(node, attribute, value));
}

GS_API int CALL(GraphKernelNodeSetAttribute)(drv_id node, int attribute, const void *value) {
    TRY(enter());
    return finish(drv_node_set_attribute(node, attribute, value));
}

GS_API int CALL(GraphKernelNodeCopyAttributes)(drv_id to, drv_id from) {
    TRY(enter());
    return finish(drv_node_copy_attributes(to, from));
}

/* ---- Executable graphs ---- */

/* An upload needs a stream, which only the call with parameters takes. */
static int instantiate(drv_id *exec, drv_id graph, drv_instantiation *how) {
    DRV_TRY(enter());
    DRV_NEED(!(how->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));
    return drv_graph_instantiate(exec, graph, how);
}

GS_API int CALL(GraphInstantiateWithFlags)(drv_id *exec, drv_id graph, uint64_t flags) {
    return finish(instantiate(exec, graph, &(drv_instantiation){.flags = flags}));
}

GS_API int CALL(GraphExecDestroy)(drv_id exec) {
    TRY(enter());
    return finish(drv_exec_destroy(exec));
}

GS_API int CALL(GraphExecGetFlags)(drv_id exec, uint64_t *flags) {
    TRY(enter());
    return finish(drv_exec_flags(exec, flags));
}

GS_API int CALL(GraphNodeSetEnabled)(drv_id exec, drv_id node, unsigned is_enabled) {
    TRY(enter());
    return finish(drv_exec_set_enabled(exec, node, is_enabled != 0));
}

GS_API int CALL(GraphNodeGetEnabled)(drv_id exec, drv_id node, unsigned *is_enabled) {
    TRY(enter());
    return finish(drv_exec_is_enabled(exec, node, is_enabled));
}

/* Programs try an update to see whether it works, and instantiate anew if it does not. So a checker
 * is not told of that answer. */
GS_API int CALL_V2(GraphExecUpdate)(drv_id exec, drv_id graph, drv_update_result *result) {
    TRY(enter());
    const int code = drv_exec_update(exec, graph, result);
    return code == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE ? answer(code) : finish(code);
}

/* ---- Memory, user objects and modes ---- */

GS_API int CALL(DeviceGetGraphMemAttribute)(int ordinal, int attribute, uint64_t *bytes) {
    drv_device *device;
    TRY(enter());
    TRY(drv_device_get(ordinal, &device));
    return finish(drv_graph_memory_attribute(attribute, bytes));
}

GS_API int CALL(DeviceSetGraphMemAttribute)(int ordinal, int attribute, const uint64_t *bytes) {
    drv_device *device;
    TRY(enter());
    TRY(drv_device_get(ordinal, &device));
    return finish(drv_graph_memory_set_attribute(attribute, bytes));
}

GS_API int CALL(DeviceGraphMemTrim)(int ordinal) {
    drv_device *device;
    TRY(enter());
    TRY(drv_device_get(ordinal, &device));
    drv_graph_memory_trim();
    return CUDA_SUCCESS;
}

GS_API int CALL(UserObjectCreate)(drv_id *object, void *data, drv_host_function *destroy,
                                  unsigned count, unsigned flags) {
    const drv_host_params destructor = {.function = destroy, .data = data};
    TRY(enter());
    return finish(drv_object_create(drv_context_default(), object, destructor, count, flags));
}

GS_API int CALL(UserObjectRetain)(drv_id object, unsigned count) {
    TRY(enter());
    return finish(drv_object_retain(object, count));
}

GS_API int CALL(UserObjectRelease)(drv_id object, unsigned count) {
    TRY(enter());
    return finish(drv_object_release(object, count));
}

GS_API int CALL(GraphRetainUserObject)(drv_id graph, drv_id object, unsigned count,
                                       unsigned flags) {
    TRY(enter());
    return finish(drv_graph_retain_object(graph, object, count, flags));
}

GS_API int CALL(GraphReleaseUserObject)(drv_id graph, drv_id object, unsigned count) {
    TRY(enter());
    return finish(drv_graph_release_object(graph, object, count));
}

GS_API int CALL(ThreadExchangeStreamCaptureMode)(int *mode) {
    return finish(drv_capture_exchange_mode(mode));
}
