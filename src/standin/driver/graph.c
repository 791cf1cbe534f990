/* Graphs. Most calls are shared with the runtime. This has those that take a context, those that
 * name kernels and copies in the driver's own way, and the earlier forms of some. */
#include "driver/array.h"
#include "standin/driver/spelling.h"

#include "standin/graph_calls.h"
#include "standin/node_calls.h"

#include <stdio.h>

/* Every context of a device can use all its memory, so one that a node names is only checked. */
static int check_context(const drv_context *context) {
    return context ? drv_context_check(context) : CUDA_SUCCESS;
}

GS_API int cuGraphConditionalHandleCreate(uint64_t *condition, drv_id graph, drv_context *context,
                                          unsigned default_value, unsigned flags) {
    CU_TRY(enter());
    CU_TRY(check_context(context));
    return drv_report(drv_condition_create(condition, graph, default_value, flags));
}

/* ---- Kernels ---- */

static int read_kernel(drv_node_params *params) {
    if (!params->kernel.function)
        params->kernel.function = params->driver_kernel.kernel;
    return CUDA_SUCCESS;
}

GS_API int cuGraphAddKernelNode_v2(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                                   const drv_kernel_params_v2 *params) {
    return add_node(node, graph, after, count, GIVEN(KERNEL, driver_kernel, params));
}

GS_API int cuGraphKernelNodeGetParams(drv_id node, drv_kernel_params *params) {
    return get_node(node, GIVEN(KERNEL, kernel, params));
}

GS_API int cuGraphKernelNodeGetParams_v2(drv_id node, drv_kernel_params_v2 *params) {
    DRV_TRY(get_node(node, GIVEN(KERNEL, driver_kernel, params)));
    params->kernel = params->first_form.function;
    params->context = cu_context();
    return CUDA_SUCCESS;
}

GS_API int cuGraphKernelNodeSetParams_v2(drv_id node, const drv_kernel_params_v2 *params) {
    return set_node(node, GIVEN(KERNEL, driver_kernel, params));
}

GS_API int cuGraphExecKernelNodeSetParams_v2(drv_id exec, drv_id node,
                                             const drv_kernel_params_v2 *params) {
    return set_in_exec(exec, node, GIVEN(KERNEL, driver_kernel, params));
}

/* ---- Fills ---- */

GS_API int cuGraphAddMemsetNode(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                                const drv_fill_params *params, drv_context *context) {
    CU_TRY(check_context(context));
    return add_node(node, graph, after, count, GIVEN(MEMSET, fill, params));
}

GS_API int cuGraphExecMemsetNodeSetParams(drv_id exec, drv_id node, const drv_fill_params *params,
                                          drv_context *context) {
    CU_TRY(check_context(context));
    return set_in_exec(exec, node, GIVEN(MEMSET, fill, params));
}

/* ---- Copies ---- */

static int read_copy(drv_work *work) {
    drv_copy_3d params;
    _Static_assert(sizeof params == sizeof work->params.copy.spelled, "both are CUDA_MEMCPY3D");
    memcpy(&params, work->params.copy.spelled, sizeof params);
    work->spelling = DRV_DRIVER_SPELLING;
    return drv_read_copy_3d(&params, &work->copy);
}

static drv_side_3d spell_side(const gsim_copy *copy, const gsim_side *side) {
    const drv_xyz shape = drv_shape_of_side(copy, side);
    const drv_typed_memory on_device = {.type = CUDA_MEMORYTYPE_DEVICE, .device = side->data};
    const drv_typed_memory on_host = {.type = CUDA_MEMORYTYPE_HOST, .host = side->data};
    return (drv_side_3d){.memory = drv_is_in_device(cu_context(), side) ? on_device : on_host,
                         .pitch = shape.x,
                         .height = shape.y};
}

GS_API int cuGraphMemcpyNodeGetParams(drv_id node, drv_copy_3d *params) {
    drv_work work;
    const gsim_copy *copy = &work.copy;
    CU_NEED(params);
    CU_TRY(enter());
    CU_TRY(drv_node_work(node, CUDA_GRAPH_NODE_TYPE_MEMCPY, &work));
    if (work.spelling == DRV_DRIVER_SPELLING)
        memcpy(params, work.params.copy.spelled, sizeof *params);
    else
        *params = (drv_copy_3d){.from = spell_side(copy, &copy->from),
                                .to = spell_side(copy, &copy->to),
                                .extent = {.x = copy->width, .y = copy->rows, .z = copy->slices}};
    return CUDA_SUCCESS;
}

GS_API int cuGraphAddMemcpyNode(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                                const drv_copy_3d *params, drv_context *context) {
    CU_TRY(check_context(context));
    return add_node(node, graph, after, count, GIVEN(MEMCPY, copy.spelled, params));
}

GS_API int cuGraphMemcpyNodeSetParams(drv_id node, const drv_copy_3d *params) {
    return set_node(node, GIVEN(MEMCPY, copy.spelled, params));
}

GS_API int cuGraphExecMemcpyNodeSetParams(drv_id exec, drv_id node, const drv_copy_3d *params,
                                          drv_context *context) {
    CU_TRY(check_context(context));
    return set_in_exec(exec, node, GIVEN(MEMCPY, copy.spelled, params));
}

/* ---- Earlier forms ---- */

GS_API int cuGraphAddNode(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                          drv_node_params *params) {
    return cuGraphAddNode_v2(node, graph, after, NULL, count, params);
}

GS_API int cuGraphAddDependencies(drv_id graph, const drv_id *from, const drv_id *to,
                                  size_t count) {
    return cuGraphAddDependencies_v2(graph, from, to, NULL, count);
}

GS_API int cuGraphRemoveDependencies(drv_id graph, const drv_id *from, const drv_id *to,
                                     size_t count) {
    return cuGraphRemoveDependencies_v2(graph, from, to, NULL, count);
}

GS_API int cuGraphGetEdges(drv_id graph, drv_id *from, drv_id *to, size_t *count) {
    return cuGraphGetEdges_v2(graph, from, to, NULL, count);
}

GS_API int cuGraphNodeGetDependencies(drv_id node, drv_id *nodes, size_t *count) {
    return cuGraphNodeGetDependencies_v2(node, nodes, NULL, count);
}

GS_API int cuGraphNodeGetDependentNodes(drv_id node, drv_id *nodes, size_t *count) {
    return cuGraphNodeGetDependentNodes_v2(node, nodes, NULL, count);
}

GS_API int cuGraphInstantiate_v2(drv_id *exec, drv_id graph, drv_id *error_node, char *log,
                                 size_t log_size) {
    drv_instantiation how = {0};
    const int code = instantiate(exec, graph, &how);
    if (error_node)
        *error_node = how.error_node;
    if (log)
        snprintf(log, log_size, "%s", code == CUDA_SUCCESS ? "" : gsim_explain());
    return drv_report(code);
}
CU_ALSO_WITHOUT_V2(cuGraphInstantiate);

GS_API int cuGraphExecUpdate(drv_id exec, drv_id graph, drv_id *error_node, int *why) {
    drv_update_result result = {.result = CUDA_GRAPH_EXEC_UPDATE_ERROR};
    const int code = cuGraphExecUpdate_v2(exec, graph, &result);
    if (error_node)
        *error_node = result.error_node;
    if (why)
        *why = result.result;
    return code;
}
