/* Plans kernels/device/matmul.cu and matmul_blend.cu. */
#include "cuda/matmul.h"

#include <math.h>

enum { BLEND_THREADS = 256, SIDE = 128, LEAST_SIDE = 8, LEAST_PART = 128, STEP_BYTES = 18 << 10 };

typedef struct tiling {
    int64_t height, width, depth, rows, cols, threads;
} tiling;

gs_input gs_input_of(const gs_product *product, int which) {
    const gs_product_layout *layout = &product->layout;
    gs_input input = {which ? gs_matrices_transposed(layout->b) : layout->a,
                      which ? layout->n : layout->m, gs_dtypes[product->dtypes[which]].size};
    const int64_t line_stride = input.view.row_stride;
    const int64_t k_stride = input.view.col_stride;
    input.along_k =
        k_stride && (!line_stride || gs_magnitude(k_stride) < gs_magnitude(line_stride));
    return input;
}

gs_status gs_launcher_start_product(gs_launcher *launcher, gs_call *call, const gs_product *product,
                                    const gs_factors *factors) {
    static const char *const names[] = {"a", "b", "c"};
    GS_TRY(gs_launcher_start(launcher, call, NULL));
    gs_text_format(&launcher->prelude, "typedef gs_%s gs_value;\n",
                   gs_dtypes[product->working].name);
    for (int k = 0; k < 3; k++)
        gs_text_format(&launcher->prelude, "typedef gs_%s gs_%s;\n",
                       gs_dtypes[product->dtypes[k]].name, names[k]);
    gs_launcher_define(launcher, "BATCH_NDIM", product->layout.batch_ndim);
    /* Not copies, since a plan may change the factors. */
    launcher->values[launcher->value_count++] = (void *)&product->layout;
    launcher->values[launcher->value_count++] = (void *)factors;
    return GS_OK;
}

gs_status gs_cuda_blend(gs_call *call, const gs_product *product, const char *sums, int64_t parts) {
    const int64_t count = product->count * product->layout.m * product->layout.n;
    const int64_t team = parts >= 128 && count <= 1024 ? 32 : parts >= 64 ? 8 : parts >= 24 ? 4 : 1;
    gs_launcher launcher;
    GS_TRY(gs_launcher_start_product(&launcher, call, product, &product->factors));
    launcher.reach = count;
    gs_launcher_define(&launcher, "TEAM", team);
    gs_launcher_pass(&launcher, &sums, sizeof sums);
    gs_launcher_pass(&launcher, &parts, sizeof parts);
    gs_launcher_pass(&launcher, &count, sizeof count);
    return gs_launcher_finish(&launcher, "matmul_blend", "",
                              gs_ceil_div(count, BLEND_THREADS / team), BLEND_THREADS);
}

static int64_t count_tiles(const gs_product *product, const tiling *t) {
    return product->count * gs_ceil_div(product->layout.m, t->height) *
           gs_ceil_div(product->layout.n, t->width);
}

/* How many elements, up to `most`, one access can move along the dimension with these two. */
static int64_t pack_of(const gs_product *product, const gs_matrices *matrices, int64_t size,
                       int64_t extent, int64_t stride, int64_t other_stride, int64_t most) {
    uint64_t bits = (uintptr_t)matrices->data | (uint64_t)other_stride | (uint64_t)(extent * size) |
                    (uint64_t)(most * size) | GS_MAX_ACCESS;
    for (int d = 0; d < product->layout.batch_ndim; d++)
        bits |= (uint64_t)matrices->batch_strides[d];
    return stride == size ? gs_larger((int64_t)(bits & -bits) / size, 1) : 1;
}

int64_t gs_input_pack(const gs_product *product, const gs_input *input, int64_t most_k,
                      int64_t most_lines) {
    const gs_matrices *view = &input->view;
    return input->along_k ? pack_of(product, view, input->size, product->layout.k, view->col_stride,
                                    view->row_stride, most_k)
                          : pack_of(product, view, input->size, input->lines, view->row_stride,
                                    view->col_stride, most_lines);
}

/* Shares out a tile among threads. The more results each has, the less it reads for a product; but
 * inputs that come an element at a time need the registers. */
static tiling tiling_of(const gs_product *product, int64_t height, int64_t width) {
    const int64_t size = gs_dtypes[product->working].size;
    const int64_t area = height * width;
    int64_t own = gs_smaller(area / (area >= 2048  ? 128
                                     : area >= 512 ? 64
                                                   : 32),
                             size == 4   ? 128
                             : size == 8 ? 64
                                         : 16);
    for (int which = 0; which < 2 && own > 64; which++) {
        const gs_input input = gs_input_of(product, which);
        own = gs_input_pack(product, &input, 4, 4) == 4 ? own : 64;
    }
    tiling t = {height, width, .threads = area / own};
    t.cols = gs_smaller((int64_t)1 << (gs_log2_ceil(own) + (own <= 8)) / 2, width);
    t.rows = own / t.cols;
    const int64_t deepest = area == SIDE * SIDE ? 8 : gs_smaller(height, width) > 16 ? 16 : 32;
    t.depth = gs_clamp(gs_pow2_floor(STEP_BYTES / size / (height + width)), 4, deepest);
    return t;
}

/* In multiply-adds of one multiprocessor. The rates were measured on an H200, in f32. */
static double estimate(const gs_product *product, const tiling *t, const gs_parts *parts,
                       int64_t processors) {
    static const double rates[] = {0.42, 0.6, 0.61, 0.82, 0.94, 1}; /* from 512 results a tile */
    const int64_t area = t->height * t->width;
    const int64_t waves = gs_ceil_div(count_tiles(product, t) * parts->count, processors);
    const double rate = rates[gs_larger(gs_log2_ceil(area) - 9, 0)];
    const double blend = 1e6 + 0.16 * (double)gs_parts_bytes(product, parts);
    return (double)waves * (double)area * (double)(parts->length + 24) / rate +
           (parts->count > 1 ? blend : 0);
}

/* Tries tiles from the largest that the matrix can use, each with all of k and with a part. Narrow
 * ones wait for memory, so a multiprocessor is to have several. */
static tiling choose_tile(const gs_product *product, const gs_tuning *tuning, int64_t processors,
                          gs_parts *chosen) {
    const gs_product_layout *layout = &product->layout;
    const int64_t most = gs_dtypes[product->working].size == 16 ? 64 * 64 : SIDE * SIDE;
    int64_t height = gs_clamp(gs_pow2_ceil(layout->m), LEAST_SIDE, SIDE);
    int64_t width = gs_clamp(gs_pow2_ceil(layout->n), LEAST_SIDE, SIDE);
    while (height * width > most)
        *(height >= width ? &height : &width) /= 2;
    tiling best = tiling_of(product, height, width);
    double least = INFINITY;
    do {
        const tiling t = tiling_of(product, height, width);
        const int64_t blocks = processors * gs_clamp(4096 / (height * width), 1, 8);
        const int64_t count = gs_smaller(blocks / count_tiles(product, &t), layout->k / LEAST_PART);
        for (int splits = 0; splits <= (count > 1); splits++) {
            const gs_parts parts = gs_parts_of(layout->k, splits ? count : 1, t.depth);
            const double cost = estimate(product, &t, &parts, processors);
            if (cost < least) {
                least = cost;
                best = t;
                *chosen = parts;
            }
        }
        *(height >= width ? &height : &width) /= 2;
    } while (height * width >= tuning->matmul_least_tile);
    return best;
}

static void define_input(gs_launcher *launcher, const gs_product *product, int which,
                         const tiling *t) {
    const gs_input input = gs_input_of(product, which);
    gs_launcher_define(launcher, which ? "B_ALONG_K" : "A_ALONG_K", input.along_k);
    gs_launcher_define(launcher, which ? "B_PACK" : "A_PACK",
                       gs_input_pack(product, &input, t->depth, LEAST_SIDE));
    launcher->reach = gs_larger(gs_larger(launcher->reach, product->layout.k),
                                gs_magnitude(input.view.row_stride) * input.lines +
                                    gs_magnitude(input.view.col_stride) * t->depth);
}

static gs_status add_tiles(gs_call *call, const gs_product *product, const tiling *t,
                           const gs_parts *parts, const uint8_t *rejected) {
    const gs_product_layout *layout = &product->layout;
    const int64_t size = gs_dtypes[product->working].size;
    const int64_t run = gs_smaller(t->cols, GS_MAX_ACCESS / size);
    gs_launcher launcher;
    GS_TRY(gs_launcher_start_product(&launcher, call, product, &product->factors));
    gs_launcher_pass(&launcher, parts, sizeof *parts);
    gs_launcher_pass(&launcher, &rejected, sizeof rejected);
    gs_launcher_define(&launcher, "SPLIT", parts->count > 1);
    gs_launcher_define(&launcher, "REDO", rejected != NULL);
    gs_launcher_define(&launcher, "HEIGHT", t->height);
    gs_launcher_define(&launcher, "WIDTH", t->width);
    gs_launcher_define(&launcher, "DEPTH", t->depth);
    gs_launcher_define(&launcher, "ROWS", t->rows);
    gs_launcher_define(&launcher, "COLS", t->cols);
    gs_launcher_define(&launcher, "RESIDENT", size == 4 && t->threads == 256 ? 2 : 1);
    define_input(&launcher, product, 0, t);
    define_input(&launcher, product, 1, t);
    gs_launcher_define(&launcher, "C_PACK",
                       parts->count > 1
                           ? gs_smaller(run, layout->n & -layout->n)
                           : pack_of(product, &layout->c, gs_dtypes[product->dtypes[2]].size,
                                     layout->n, layout->c.col_stride, layout->c.row_stride, run));
    return gs_launcher_finish(&launcher, "matmul", "", count_tiles(product, t) * parts->count,
                              (int)t->threads);
}

gs_status gs_cuda_redo_strips(gs_call *call, const gs_product *product, const gs_tensor_work *work,
                              int64_t width) {
    const tiling t = tiling_of(product, GS_TILE_ROWS, width);
    return add_tiles(call, product, &t, &work->parts, work->rejected);
}

gs_status gs_cuda_multiply(gs_call *call, const gs_product *product) {
    gs_tuning tuning;
    bool is_done;
    if (gs_cuda_suits_vector(call->stream, product))
        return gs_cuda_multiply_vector(call, product);
    GS_TRY(gs_tuning_get(&tuning));
    GS_TRY(gs_cuda_multiply_on_tensor_cores(call, product, &tuning, &is_done));
    if (is_done)
        return GS_OK;
    gs_parts parts = {0};
    const tiling t = choose_tile(product, &tuning, call->stream->device->info.processors, &parts);
    if (parts.count > 1)
        GS_TRY(gs_call_scratch(call, gs_parts_bytes(product, &parts), &parts.sums));
    GS_TRY(add_tiles(call, product, &t, &parts, NULL));
    return parts.count > 1 ? gs_cuda_blend(call, product, parts.sums, parts.count) : GS_OK;
}
