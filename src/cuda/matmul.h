/* What the planners of matrix products share. */
#ifndef GS_CUDA_MATMUL_H
#define GS_CUDA_MATMUL_H

#include "base/integer.h"
#include "common/tensor.h"
#include "cuda/launch.h"

/* Input 0 or 1 of a product, with its lines as the rows: those of `a`, or the columns of `b`. */
typedef struct gs_input {
    gs_matrices view;
    int64_t lines, size;
    bool along_k; /* neighbours in memory are in one line */
} gs_input;

gs_input gs_input_of(const gs_product *product, int which);

/* How many of its elements one access can move, with a limit for either direction. */
int64_t gs_input_pack(const gs_product *product, const gs_input *input, int64_t most_k,
                      int64_t most_lines);

static inline gs_matrices gs_matrices_transposed(gs_matrices matrices) {
    const int64_t row_stride = matrices.col_stride;
    matrices.col_stride = matrices.row_stride;
    matrices.row_stride = row_stride;
    return matrices;
}

/* Names the product's types, and passes its layout and factors. */
gs_status gs_launcher_start_product(gs_launcher *launcher, gs_call *call, const gs_product *product,
                                    const gs_factors *factors);

/* Shares out k among at most `most` parts, in whole steps. */
static inline gs_parts gs_parts_of(int64_t k, int64_t most, int64_t step) {
    const int64_t length = gs_round_up(gs_ceil_div(k, gs_larger(most, 1)), step);
    return (gs_parts){gs_ceil_div(k, length), length};
}

/* Of the pieces; 0 with one part. */
static inline int64_t gs_parts_bytes(const gs_product *product, const gs_parts *parts) {
    return parts->count == 1 ? 0
                             : product->count * parts->count * product->layout.m *
                                   product->layout.n * gs_dtypes[product->working].size;
}

/* matmul.c: adds plain arithmetic for the strips that tensor cores reject, in tiles of `width`. */
gs_status gs_cuda_redo_strips(gs_call *call, const gs_product *product, const gs_tensor_work *work,
                              int64_t width);

/* matmul_vector.c: for a product that gs_cuda_suits_vector accepts. */
gs_status gs_cuda_multiply_vector(gs_call *call, const gs_product *product);

/* matmul_tensor.c: adds the product if tensor cores suit it, and says whether they did. */
gs_status gs_cuda_multiply_on_tensor_cores(gs_call *call, const gs_product *product,
                                           const gs_tuning *tuning, bool *did);

/* matmul_pack.c. The first gives what the second would take, for the inputs that are `wanted`. The
 * second points `packed`, a copy of the product, at what the tensor cores are to read. */
int64_t gs_packing_bytes(const gs_product *product, gs_encoding encoding, const bool wanted[2]);
gs_status gs_cuda_pack(gs_call *call, gs_product *packed, gs_encoding encoding,
                       const bool wanted[2], const gs_line *lines[2]);

#endif
