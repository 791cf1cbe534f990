/* What the planners of matrix products share. kernels/common/tensor.h defines the words line,
 * tile, strip and step. */
#ifndef GS_CUDA_MATMUL_H
#define GS_CUDA_MATMUL_H

#include "base/integer.h"
#include "common/tensor.h"
#include "cuda/launch.h"

/* An input of a product, seen so that its lines are rows: `a` as it is, or `b` transposed. */
typedef struct gs_input {
    gs_matrices view;
    int64_t lines;
    int64_t size; /* of an element */
    bool along_k; /* neighbours in memory are in one line */
} gs_input;

/* `which` is GS_MATRIX_A or GS_MATRIX_B. */
gs_input gs_input_of(const gs_product *product, int which);

/* Returns how many of the input's elements one access can move: at most `most_k` if they lie
 * along k, and otherwise at most `most_lines`. */
int64_t gs_input_pack(const gs_product *product, const gs_input *input, int64_t most_k,
                      int64_t most_lines);

static inline gs_matrices gs_matrices_transposed(gs_matrices matrices) {
    const int64_t row_stride = matrices.col_stride;
    matrices.col_stride = matrices.row_stride;
    matrices.row_stride = row_stride;
    return matrices;
}

/* Starts a launcher for a kernel that includes product.cuh, and passes the layout and the
 * factors. They are passed in place, because a recorded plan may change the factors. */
gs_status gs_launcher_start_product(gs_launcher *launcher, gs_call *call, const gs_product *product,
                                    const gs_factors *factors);

/* Divides k into at most `most` parts, whose length is a multiple of `step`. */
static inline gs_parts gs_parts_of(int64_t k, int64_t most, int64_t step) {
    const int64_t length = gs_round_up(gs_ceil_div(k, gs_larger(most, 1)), step);
    return (gs_parts){.count = gs_ceil_div(k, length), .length = length};
}

/* Returns the size of the partial sums, which is 0 if there is only one part. */
static inline int64_t gs_parts_bytes(const gs_product *product, const gs_parts *parts) {
    if (parts->count == 1)
        return 0;
    return product->count * parts->count * product->layout.m * product->layout.n *
           gs_dtypes[product->working].size;
}

/* Adds a product in ordinary arithmetic for the strips that the tensor cores reject, in tiles
 * that are `width` wide. */
gs_status gs_cuda_redo_strips(gs_call *call, const gs_product *product, const gs_tensor_plan *plan,
                              int64_t width);

/* Adds a product that gs_cuda_suits_vector accepts. */
gs_status gs_cuda_multiply_vector(gs_call *call, const gs_product *product);

/* Adds the product if tensor cores suit it, and sets `*did` to whether they do. */
gs_status gs_cuda_multiply_on_tensor_cores(gs_call *call, const gs_product *product,
                                           const gs_tuning *tuning, bool *did);

/* Returns the scratch memory that gs_cuda_pack would take. */
int64_t gs_packing_bytes(const gs_product *product, gs_encoding encoding, const bool wanted[2]);

/* Packs the inputs that are `wanted`. `packed` is a copy of the product, and is changed to point
 * at what the tensor cores should read. With GS_AS_HALVES, `lines` receives each input's gs_line
 * array. */
gs_status gs_cuda_pack(gs_call *call, gs_product *packed, gs_encoding encoding,
                       const bool wanted[2], const gs_line *lines[2]);

#endif
