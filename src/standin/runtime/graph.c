/* Graphs. Most calls are shared with the driver. This has those that only the runtime has, and
 * those that name kernels and copies in its own way. */
#include "standin/runtime/array.h"
#include "standin/runtime/spelling.h"

#include "standin/graph_calls.h"
#include "standin/node_calls.h"

GS_API int cudaGraphInstantiate(drv_id *exec, drv_id graph, uint64_t flags) {
    return cudaGraphInstantiateWithFlags(exec, graph, flags);
}

GS_API int cudaGraphConditionalHandleCreate(uint64_t *condition, drv_id graph,
                                            unsigned default_value, unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_condition_create(condition, graph, default_value, flags));
}

/* ---- Kernels ---- */

static int read_kernel(drv_node_params *params) {
    drv_function *function;
    DRV_TRY(rt_enter_launch(params->kernel.function, &function));
    params->kernel.function = function;
    return CUDA_SUCCESS;
}

/* A kernel that the driver loaded has no function on the host. Programs expect that answer for the
 * nodes that libraries have captured. */
GS_API int cudaGraphKernelNodeGetParams(drv_id node, drv_kernel_params *params) {
    DRV_TRY(get_node(node, GIVEN(KERNEL, kernel, params)));
    params->function = drv_function_on_host(params->function);
    return params->function ? CUDA_SUCCESS : rt_answer(CUDA_ERROR_INVALID_DEVICE_FUNCTION);
}

/* ---- Fills ---- */

GS_API int cudaGraphAddMemsetNode(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                                  const drv_fill_params *params) {
    return add_node(node, graph, after, count, GIVEN(MEMSET, fill, params));
}

GS_API int cudaGraphExecMemsetNodeSetParams(drv_id exec, drv_id node,
                                            const drv_fill_params *params) {
    return set_in_exec(exec, node, GIVEN(MEMSET, fill, params));
}

/* ---- Copies ---- */

static int read_copy(drv_work *work) {
    rt_copy_3d params;
    memcpy(&params, work->params.copy.spelled, sizeof params);
    work->spelling = DRV_RUNTIME_SPELLING;
    return rt_read_copy_3d(&params, &work->copy);
}

static rt_side_3d spell_side(const gsim_copy *copy, const gsim_side *side) {
    const drv_xyz shape = drv_shape_of_side(copy, side);
    return (rt_side_3d){
        .memory = {
            .data = (void *)side->data, .pitch = shape.x, .width = copy->width, .height = shape.y}};
}

static rt_copy_3d spell_copy(const gsim_copy *copy, int kind) {
    return (rt_copy_3d){.from = spell_side(copy, &copy->from),
                        .to = spell_side(copy, &copy->to),
                        .extent = {.x = copy->width, .y = copy->rows, .z = copy->slices},
                        .kind = kind};
}

static int kind_of(const gsim_copy *copy) {
    const bool is_from_device = drv_is_in_device(rt_context(), &copy->from);
    if (drv_is_in_device(rt_context(), &copy->to))
        return is_from_device ? CUDA_MEMCPY_DEVICE_TO_DEVICE : CUDA_MEMCPY_HOST_TO_DEVICE;
    return is_from_device ? CUDA_MEMCPY_DEVICE_TO_HOST : CUDA_MEMCPY_HOST_TO_HOST;
}

GS_API int cudaGraphMemcpyNodeGetParams(drv_id node, rt_copy_3d *params) {
    drv_work work;
    RT_NEED(params);
    RT_TRY(rt_enter());
    RT_TRY(drv_node_work(node, CUDA_GRAPH_NODE_TYPE_MEMCPY, &work));
    if (work.spelling == DRV_RUNTIME_SPELLING)
        memcpy(params, work.params.copy.spelled, sizeof *params);
    else
        *params = spell_copy(&work.copy, kind_of(&work.copy));
    return CUDA_SUCCESS;
}

GS_API int cudaGraphAddMemcpyNode(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                                  const rt_copy_3d *params) {
    return add_node(node, graph, after, count, GIVEN(MEMCPY, copy.spelled, params));
}

GS_API int cudaGraphMemcpyNodeSetParams(drv_id node, const rt_copy_3d *params) {
    return set_node(node, GIVEN(MEMCPY, copy.spelled, params));
}

GS_API int cudaGraphExecMemcpyNodeSetParams(drv_id exec, drv_id node, const rt_copy_3d *params) {
    return set_in_exec(exec, node, GIVEN(MEMCPY, copy.spelled, params));
}

/* ---- Copies of contiguous bytes ---- */

static rt_copy_3d linear_copy(void *to, const void *from, size_t size, int kind) {
    const gsim_copy copy =
        drv_linear_copy((gsim_side){.data = to}, (gsim_side){.data = from}, size);
    return spell_copy(&copy, kind);
}

GS_API int cudaGraphAddMemcpyNode1D(drv_id *node, drv_id graph, const drv_id *after, size_t count,
                                    void *to, const void *from, size_t size, int kind) {
    const rt_copy_3d params = linear_copy(to, from, size, kind);
    return cudaGraphAddMemcpyNode(node, graph, after, count, &params);
}

GS_API int cudaGraphMemcpyNodeSetParams1D(drv_id node, void *to, const void *from, size_t size,
                                          int kind) {
    const rt_copy_3d params = linear_copy(to, from, size, kind);
    return cudaGraphMemcpyNodeSetParams(node, &params);
}

GS_API int cudaGraphExecMemcpyNodeSetParams1D(drv_id exec, drv_id node, void *to, const void *from,
                                              size_t size, int kind) {
    const rt_copy_3d params = linear_copy(to, from, size, kind);
    return cudaGraphExecMemcpyNodeSetParams(exec, node, &params);
}

/* ---- Copies to and from variables ---- */

GS_API int cudaGraphAddMemcpyNodeToSymbol(drv_id *node, drv_id graph, const drv_id *after,
                                          size_t count, const void *symbol, const void *from,
                                          size_t size, size_t offset, int kind) {
    void *to;
    RT_TRY(rt_find_destination(symbol, size, offset, kind, &to));
    return cudaGraphAddMemcpyNode1D(node, graph, after, count, to, from, size, kind);
}

GS_API int cudaGraphAddMemcpyNodeFromSymbol(drv_id *node, drv_id graph, const drv_id *after,
                                            size_t count, void *to, const void *symbol, size_t size,
                                            size_t offset, int kind) {
    void *from;
    RT_TRY(rt_find_source(symbol, size, offset, kind, &from));
    return cudaGraphAddMemcpyNode1D(node, graph, after, count, to, from, size, kind);
}

GS_API int cudaGraphMemcpyNodeSetParamsToSymbol(drv_id node, const void *symbol, const void *from,
                                                size_t size, size_t offset, int kind) {
    void *to;
    RT_TRY(rt_find_destination(symbol, size, offset, kind, &to));
    return cudaGraphMemcpyNodeSetParams1D(node, to, from, size, kind);
}

GS_API int cudaGraphMemcpyNodeSetParamsFromSymbol(drv_id node, void *to, const void *symbol,
                                                  size_t size, size_t offset, int kind) {
    void *from;
    RT_TRY(rt_find_source(symbol, size, offset, kind, &from));
    return cudaGraphMemcpyNodeSetParams1D(node, to, from, size, kind);
}

GS_API int cudaGraphExecMemcpyNodeSetParamsToSymbol(drv_id exec, drv_id node, const void *symbol,
                                                    const void *from, size_t size, size_t offset,
                                                    int kind) {
    void *to;
    RT_TRY(rt_find_destination(symbol, size, offset, kind, &to));
    return cudaGraphExecMemcpyNodeSetParams1D(exec, node, to, from, size, kind);
}

GS_API int cudaGraphExecMemcpyNodeSetParamsFromSymbol(drv_id exec, drv_id node, void *to,
                                                      const void *symbol, size_t size,
                                                      size_t offset, int kind) {
    void *from;
    RT_TRY(rt_find_source(symbol, size, offset, kind, &from));
    return cudaGraphExecMemcpyNodeSetParams1D(exec, node, to, from, size, kind);
}
