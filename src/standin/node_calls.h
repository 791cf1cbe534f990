/* The calls that add, read and change nodes, and that the runtime and the driver share. Each
 * stand-in includes it once, as it does graph_calls.h.
 *
 * Most types of node have four calls: one adds it, one reads it, one changes it, and one changes it
 * in an executable graph. Each puts its parameters in a drv_work, and ends in one of the four
 * functions at the top. */
#include "driver/graph.h"

#include <string.h>

/* The stand-in defines these two. They put a kernel's or a copy's parameters in the core's terms.
 */
static int read_kernel(drv_node_params *params);
static int read_copy(drv_work *work);

/* A node's parameters, where the program has them. */
typedef struct given {
    int type;
    const void *params;
    size_t size;
    size_t offset; /* at which they belong in a drv_node_params */
} given;

#define GIVEN(node_type, member, pointer)                                                          \
    ((given){.type = CUDA_GRAPH_NODE_TYPE_##node_type,                                             \
             .params = (pointer),                                                                  \
             .size = sizeof *(pointer),                                                            \
             .offset = offsetof(drv_node_params, member)})

static given given_whole(const drv_node_params *params) {
    return (given){.params = params, .size = sizeof *params};
}

static int read_work(given from, drv_work *work) {
    DRV_TRY(enter());
    DRV_NEED(from.params);
    *work = (drv_work){.params.type = from.type};
    memcpy((char *)&work->params + from.offset, from.params, from.size);
    switch (work->params.type) {
    case CUDA_GRAPH_NODE_TYPE_KERNEL: return read_kernel(&work->params);
    case CUDA_GRAPH_NODE_TYPE_MEMCPY: return read_copy(work);
    default: return CUDA_SUCCESS;
    }
}

/* ---- The four things to do with a node ---- */

static int add_node(drv_id *node, drv_id graph, const drv_id *after, size_t count, given from) {
    drv_work work;
    TRY(read_work(from, &work));
    return finish(drv_graph_add_node(node, graph, drv_after(after, NULL, count), &work));
}

static int get_node(drv_id node, given to) {
    drv_work work;
    TRY(enter());
    TRY(to.params ? drv_node_work(node, to.type, &work) : drv_error(CUDA_ERROR_INVALID_VALUE));
    memcpy((void *)to.params, (char *)&work.params + to.offset, to.size);
    return CUDA_SUCCESS;
}

static int set_node(drv_id node, given from) {
    drv_work work;
    TRY(read_work(from, &work));
    return finish(drv_node_set_work(node, &work));
}

static int set_in_exec(drv_id exec, drv_id node, given from) {
    drv_work work;
    TRY(read_work(from, &work));
    return finish(drv_exec_set_work(exec, node, &work));
}

/* ---- Nodes of any type ---- */

GS_API int CALL_V2(GraphAddNode)(drv_id *node, drv_id graph, const drv_id *after,
                                 const drv_edge_data *data, size_t count, drv_node_params *params) {
    drv_work work;
    TRY(read_work(given_whole(params), &work));
    TRY(drv_graph_add_node(node, graph, drv_after(after, data, count), &work));
    if (params->type == CUDA_GRAPH_NODE_TYPE_MEM_ALLOC ||
        params->type == CUDA_GRAPH_NODE_TYPE_CONDITIONAL)
        *params = work.params;
    return CUDA_SUCCESS;
}

GS_API int CALL(GraphNodeSetParams)(drv_id node, const drv_node_params *params) {
    return set_node(node, given_whole(params));
}

GS_API int CALL(GraphExecNodeSetParams)(drv_id exec, drv_id node, const drv_node_params *params) {
    return set_in_exec(exec, node, given_whole(params));
}

GS_API int CALL(GraphAddEmptyNode)(drv_id *node, drv_id graph, const drv_id *after, size_t count) {
    const drv_node_params params = {.type = CUDA_GRAPH_NODE_TYPE_EMPTY};
    return add_node(node, graph, after, count, given_whole(&params));
}

/* ---- Kernels. The driver has these as its first forms. ---- */

GS_API int CALL(GraphAddKernelNode)(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                                    const drv_kernel_params *params) {
    return add_node(node, graph, after, count, GIVEN(KERNEL, kernel, params));
}

GS_API int CALL(GraphKernelNodeSetParams)(drv_id node, const drv_kernel_params *params) {
    return set_node(node, GIVEN(KERNEL, kernel, params));
}

GS_API int CALL(GraphExecKernelNodeSetParams)(drv_id exec, drv_id node,
                                              const drv_kernel_params *params) {
    return set_in_exec(exec, node, GIVEN(KERNEL, kernel, params));
}

/* ---- Fills ---- */

GS_API int CALL(GraphMemsetNodeGetParams)(drv_id node, drv_fill_params *params) {
    return get_node(node, GIVEN(MEMSET, fill, params));
}

GS_API int CALL(GraphMemsetNodeSetParams)(drv_id node, const drv_fill_params *params) {
    return set_node(node, GIVEN(MEMSET, fill, params));
}

/* ---- Functions that run on the host ---- */

GS_API int CALL(GraphAddHostNode)(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                                  const drv_host_params *params) {
    return add_node(node, graph, after, count, GIVEN(HOST, host, params));
}

GS_API int CALL(GraphHostNodeGetParams)(drv_id node, drv_host_params *params) {
    return get_node(node, GIVEN(HOST, host, params));
}

GS_API int CALL(GraphHostNodeSetParams)(drv_id node, const drv_host_params *params) {
    return set_node(node, GIVEN(HOST, host, params));
}

GS_API int CALL(GraphExecHostNodeSetParams)(drv_id exec, drv_id node,
                                            const drv_host_params *params) {
    return set_in_exec(exec, node, GIVEN(HOST, host, params));
}

/* ---- Child graphs ---- */

GS_API int CALL(GraphAddChildGraphNode)(drv_id *node, drv_id graph, const drv_id *after,
                                        size_t count, drv_id child) {
    return add_node(node, graph, after, count, GIVEN(GRAPH, child.graph, &child));
}

GS_API int CALL(GraphChildGraphNodeGetGraph)(drv_id node, drv_id *child) {
    return get_node(node, GIVEN(GRAPH, child.graph, child));
}

GS_API int CALL(GraphExecChildGraphNodeSetParams)(drv_id exec, drv_id node, drv_id child) {
    return set_in_exec(exec, node, GIVEN(GRAPH, child.graph, &child));
}

/* ---- Events ---- */

GS_API int CALL(GraphAddEventRecordNode)(drv_id *node, drv_id graph, const drv_id *after,
                                         size_t count, void *event) {
    return add_node(node, graph, after, count, GIVEN(EVENT_RECORD, event, &event));
}

GS_API int CALL(GraphEventRecordNodeGetEvent)(drv_id node, void **event) {
    return get_node(node, GIVEN(EVENT_RECORD, event, event));
}

GS_API int CALL(GraphEventRecordNodeSetEvent)(drv_id node, void *event) {
    return set_node(node, GIVEN(EVENT_RECORD, event, &event));
}

GS_API int CALL(GraphExecEventRecordNodeSetEvent)(drv_id exec, drv_id node, void *event) {
    return set_in_exec(exec, node, GIVEN(EVENT_RECORD, event, &event));
}

GS_API int CALL(GraphAddEventWaitNode)(drv_id *node, drv_id graph, const drv_id *after,
                                       size_t count, void *event) {
    return add_node(node, graph, after, count, GIVEN(WAIT_EVENT, event, &event));
}

GS_API int CALL(GraphEventWaitNodeGetEvent)(drv_id node, void **event) {
    return get_node(node, GIVEN(WAIT_EVENT, event, event));
}

GS_API int CALL(GraphEventWaitNodeSetEvent)(drv_id node, void *event) {
    return set_node(node, GIVEN(WAIT_EVENT, event, &event));
}

GS_API int CALL(GraphExecEventWaitNodeSetEvent)(drv_id exec, drv_id node, void *event) {
    return set_in_exec(exec, node, GIVEN(WAIT_EVENT, event, &event));
}

/* ---- Memory ---- */

GS_API int CALL(GraphAddMemAllocNode)(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                                      drv_allocation_params *params) {
    drv_work work;
    TRY(read_work(GIVEN(MEM_ALLOC, allocation, params), &work));
    TRY(drv_graph_add_node(node, graph, drv_after(after, NULL, count), &work));
    params->data = work.params.allocation.data;
    return CUDA_SUCCESS;
}

GS_API int CALL(GraphMemAllocNodeGetParams)(drv_id node, drv_allocation_params *params) {
    return get_node(node, GIVEN(MEM_ALLOC, allocation, params));
}

GS_API int CALL(GraphAddMemFreeNode)(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                                     void *data) {
    return add_node(node, graph, after, count, GIVEN(MEM_FREE, freed, &data));
}

GS_API int CALL(GraphMemFreeNodeGetParams)(drv_id node, void **data) {
    return get_node(node, GIVEN(MEM_FREE, freed, data));
}
