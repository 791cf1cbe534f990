/* Describes batches of matrices to the driver, as the tensor maps that Hopper's bulk copies
 * need. */
#include "cuda/tensor_map.h"

#include "base/cuda_tensor_constants.h"
#include "cuda/matmul.h"

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

gs_tensor gs_tensor_of(const gs_product_layout *layout, const gs_matrices *view, int64_t size,
                       int64_t rows, int64_t cols) {
    int64_t spacing = 0;
    int64_t reach = 0;
    for (int d = 0; d < layout->batch_ndim; d++) {
        spacing = common_divisor(spacing, gs_magnitude(view->batch_strides[d]));
        reach += gs_magnitude(view->batch_strides[d]) * (layout->batch[d] - 1);
    }
    spacing = spacing ? spacing : GS_MAX_ACCESS;
    const bool by_rows = view->col_stride == size;
    return (gs_tensor){
        .data = view->data,
        .size = size,
        .extents = {by_rows ? cols : rows, by_rows ? rows : cols, reach / spacing + 1},
        .strides = {by_rows ? view->row_stride : view->col_stride, spacing}};
}

bool gs_suits_bulk_copies(const gs_product_layout *layout, const gs_matrices *view,
                          const gs_tensor *t) {
    const int64_t stride_limit = (int64_t)1 << 40; /* the driver's */
    for (int d = 0; d < layout->batch_ndim; d++)
        if (view->batch_strides[d] < 0)
            return false;
    return (view->row_stride == t->size || view->col_stride == t->size) &&
           t->strides[0] >= t->extents[0] * t->size && t->extents[2] < INT32_MAX &&
           gs_larger(t->strides[0], t->strides[1]) < stride_limit &&
           ((intptr_t)t->data | t->strides[0] | t->strides[1]) % GS_MAX_ACCESS == 0;
}

gs_status gs_tensor_encode(const gs_gpu *gpu, char *map, const gs_tensor *t, uint32_t rows) {
    const uint32_t box[] = {(uint32_t)(GS_STEP_BYTES / t->size), rows, 1};
    const uint32_t element_strides[] = {1, 1, 1};
    const int type =
        t->size == 2 ? CUDA_TENSOR_MAP_DATA_TYPE_UINT16 : CUDA_TENSOR_MAP_DATA_TYPE_UINT32;
    void *previous = gs_gpu_enter(gpu);
    int result = gpu->driver->TensorMapEncodeTiled(
        map, type, GS_LENGTH(box), t->data, t->extents, t->strides, box, element_strides,
        CUDA_TENSOR_MAP_INTERLEAVE_NONE, CUDA_TENSOR_MAP_SWIZZLE_128B,
        CUDA_TENSOR_MAP_L2_PROMOTION_L2_256B, CUDA_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return gs_gpu_leave(gpu, previous, result, "describing a matrix");
}
