/* Matrices as Hopper's bulk copies see them. */
#ifndef GS_CUDA_TENSOR_MAP_H
#define GS_CUDA_TENSOR_MAP_H

#include "cuda/cuda.h"

/* A batch of matrices as a tensor of three dimensions, the first of which has no gaps. */
typedef struct gs_tensor {
    char *data;
    int64_t size, extents[3], strides[2];
} gs_tensor;

/* Any batch is one dimension, in steps that divide all of its strides. */
gs_tensor gs_tensor_of(const gs_product_layout *layout, const gs_matrices *view, int64_t size,
                       int64_t rows, int64_t cols);

/* Whether that tensor is truly the view, and is aligned as the copies need. */
bool gs_suits_bulk_copies(const gs_product_layout *layout, const gs_matrices *view,
                          const gs_tensor *t);

/* Fills one of gs_tensor_maps, for copies of `rows` times 128 bytes. */
gs_status gs_tensor_encode(const gs_gpu *gpu, char *map, const gs_tensor *t, uint32_t rows);

#endif
