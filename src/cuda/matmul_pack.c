/* Plans kernels/device/matmul_pack.cu, which copies the inputs of a product into scratch memory
 * in the form that the tensor cores read. */
#include "cuda/matmul.h"

enum { THREADS = 256, LONG_LINE = 16 * GS_STEP_BYTES };

/* Describes the packing of one input, which has no memory yet. A matrix that the batch repeats
 * is packed once, and `matrices` receives how many that leaves. */
static gs_packing describe(const gs_product *product, int which, gs_encoding encoding,
                           int64_t *matrices) {
    const gs_input input = gs_input_of(product, which);
    gs_packing packing = {.layout = product->layout, .along_k = input.along_k};
    gs_product_layout *layout = &packing.layout;
    /* Lines that start on a step's boundary are read faster. For a long line that is worth the
     * few percent of padding. */
    const bool in_steps = encoding == GS_AS_HALVES || layout->k * input.size >= LONG_LINE;
    layout->m = input.lines;
    layout->n = gs_round_up(layout->k, in_steps ? GS_STEP_BYTES / input.size : GS_PACKING_RUN);
    layout->a = input.view;
    layout->c = (gs_matrices){.row_stride = layout->n * input.size, .col_stride = input.size};
    *matrices = 1;
    for (int64_t d = layout->batch_ndim - 1; d >= 0; d--) {
        if (input.view.batch_strides[d])
            layout->c.batch_strides[d] = *matrices * layout->m * layout->c.row_stride;
        else
            layout->batch[d] = 1;
        *matrices *= layout->batch[d];
    }
    packing.blocks =
        *matrices * gs_ceil_div(layout->m, GS_BLOCK_LINES) * gs_ceil_div(layout->n, GS_BLOCK_LINES);
    return packing;
}

static int64_t data_bytes(const gs_packing *packing, int64_t matrices) {
    return matrices * packing->layout.m * packing->layout.c.row_stride;
}

static int64_t count_lines(const gs_packing *packing, int64_t matrices, gs_encoding encoding) {
    return encoding == GS_AS_HALVES ? matrices * GS_PADDED_LINES(packing->layout.m) : 0;
}

int64_t gs_packing_bytes(const gs_product *product, gs_encoding encoding, const bool wanted[2]) {
    int64_t bytes = 0;
    int64_t matrices;
    for (int which = 0; which < 2; which++) {
        const gs_packing packing = describe(product, which, encoding, &matrices);
        if (wanted[which])
            bytes += data_bytes(&packing, matrices) +
                     count_lines(&packing, matrices, encoding) * (int64_t)sizeof(gs_line);
    }
    return bytes;
}

static gs_status add_pass(gs_call *call, const gs_packings *packings, int64_t batch_ndim,
                          gs_encoding encoding, bool measures) {
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, NULL));
    gs_launcher_define(&launcher, "BATCH_NDIM", batch_ndim);
    gs_launcher_define(&launcher, "ENCODING", encoding);
    gs_launcher_define(&launcher, "MEASURE", measures);
    GS_PASS_COPY(&launcher, *packings);
    return gs_launcher_finish(&launcher, "matmul_pack", "",
                              packings->of[0].blocks + packings->of[1].blocks, THREADS);
}

gs_status gs_cuda_pack(gs_call *call, gs_product *packed, gs_encoding encoding,
                       const bool wanted[2], const gs_line *lines[2]) {
    gs_product_layout *layout = &packed->layout;
    gs_packings packings = {0};
    int64_t line_counts[2] = {0};
    int64_t matrices;
    for (int which = 0; which < 2; which++) {
        if (!wanted[which])
            continue;
        packings.of[which] = describe(packed, which, encoding, &matrices);
        line_counts[which] = count_lines(&packings.of[which], matrices, encoding);
        gs_matrices *to = &packings.of[which].layout.c;
        GS_TRY(gs_call_scratch(call, data_bytes(&packings.of[which], matrices), &to->data));
        if (which == GS_MATRIX_B)
            layout->b = gs_matrices_transposed(*to);
        else
            layout->a = *to;
    }
    if (encoding == GS_AS_HALVES) {
        char *zeroed;
        GS_TRY(gs_cuda_zeroed_scratch(
            call, (line_counts[0] + line_counts[1]) * (int64_t)sizeof(gs_line), &zeroed));
        packings.of[0].lines = (gs_line *)zeroed;
        packings.of[1].lines = (gs_line *)zeroed + line_counts[0];
        lines[0] = packings.of[0].lines;
        lines[1] = packings.of[1].lines;
        GS_TRY(add_pass(call, &packings, layout->batch_ndim, encoding, true));
    }
    return wanted[0] || wanted[1] ? add_pass(call, &packings, layout->batch_ndim, encoding, false)
                                  : GS_OK;
}
