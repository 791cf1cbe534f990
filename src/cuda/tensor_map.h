/* Matrices as Hopper's bulk copies see them. */
#ifndef GS_CUDA_TENSOR_MAP_H
#define GS_CUDA_TENSOR_MAP_H

#include "cuda/cuda.h"

/* A batch of matrices as a tensor of three dimensions. The first has no gaps, and the last runs
 * through the batch. */
typedef struct gs_tensor {
    char *data;
    int64_t size; /* of an element */
    int64_t extents[3];
    int64_t strides[2]; /* of the last two dimensions, in bytes */
} gs_tensor;

/* Describes `view` as a tensor. All batch dimensions become one, whose stride is the greatest
 * common divisor of theirs. */
gs_tensor gs_tensor_of(const gs_product_layout *layout, const gs_matrices *view, int64_t size,
                       int64_t rows, int64_t cols);

/* Whether `t`, from gs_tensor_of, really has the elements of `view`, and is aligned as bulk
 * copies need. */
bool gs_suits_bulk_copies(const gs_product_layout *layout, const gs_matrices *view,
                          const gs_tensor *t);

/* Fills one of the maps of a gs_tensor_maps, for copies of `rows` rows of 128 bytes. */
gs_status gs_tensor_encode(const gs_gpu *gpu, char *map, const gs_tensor *t, uint32_t rows);

#endif
