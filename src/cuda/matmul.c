/* Chooses among the kernels for a matrix product, and plans those in ordinary arithmetic:
 * kernels/device/matmul.cu and matmul_blend.cu. The size of a tile and the splitting of k are
 * chosen together, by a model of the time that each choice takes. */
#include "cuda/matmul.h"

#include <math.h>

enum {
    BLEND_THREADS = 256,
    MAX_SIDE = 128, /* of a tile */
    LEAST_SIDE = 8,
    LEAST_PART = 128,     /* of k */
    STEP_BYTES = 18 << 10 /* the most for one of the two buffers in shared memory */
};

/* The macros of matmul.cu with these names. */
typedef struct tiling {
    int64_t height, width, depth, rows, cols, threads;
} tiling;

gs_input gs_input_of(const gs_product *product, int which) {
    const gs_product_layout *layout = &product->layout;
    const bool is_b = which == GS_MATRIX_B;
    gs_input input = {.view = is_b ? gs_matrices_transposed(layout->b) : layout->a,
                      .lines = is_b ? layout->n : layout->m,
                      .size = gs_dtypes[product->dtypes[which]].size};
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
    gs_launcher_pass_in_place(launcher, &product->layout, sizeof product->layout);
    gs_launcher_pass_in_place(launcher, factors, sizeof *factors);
    return GS_OK;
}

/* Returns how many lanes share the parts of one of `count` results. More parts repay more lanes. */
static int64_t choose_blend_team(int64_t parts, int64_t count) {
    if (parts >= 128 && count <= 1024)
        return GS_WARP;
    if (parts >= 64)
        return 8;
    return parts >= 24 ? 4 : 1;
}

gs_status gs_cuda_blend(gs_call *call, const gs_product *product, const char *sums, int64_t parts) {
    const int64_t count = product->count * product->layout.m * product->layout.n;
    const int64_t team = choose_blend_team(parts, count);
    gs_launcher launcher;
    GS_TRY(gs_launcher_start_product(&launcher, call, product, &product->factors));
    launcher.reach = count;
    gs_launcher_define(&launcher, "TEAM", team);
    GS_PASS_COPY(&launcher, sums);
    GS_PASS_COPY(&launcher, parts);
    GS_PASS_COPY(&launcher, count);
    return gs_launcher_finish(&launcher, "matmul_blend", "",
                              gs_ceil_div(count, BLEND_THREADS / team), BLEND_THREADS);
}

static int64_t count_tiles(const gs_product *product, const tiling *t) {
    return product->count * gs_ceil_div(product->layout.m, t->height) *
           gs_ceil_div(product->layout.n, t->width);
}

/* Returns how many elements, up to `most`, one access can move along the dimension that has this
 * extent and stride. `other_stride` is that of the matrix's other dimension. */
static int64_t pack_of(const gs_product *product, const gs_matrices *matrices, int64_t size,
                       int64_t extent, int64_t stride, int64_t other_stride, int64_t most) {
    uint64_t bits = (uintptr_t)matrices->data | (uint64_t)other_stride | (uint64_t)(extent * size) |
                    (uint64_t)(most * size) | GS_MAX_ACCESS;
    for (int d = 0; d < product->layout.batch_ndim; d++)
        bits |= (uint64_t)matrices->batch_strides[d];
    return stride == size ? gs_larger(gs_lowest_bit(bits) / size, 1) : 1;
}

int64_t gs_input_pack(const gs_product *product, const gs_input *input, int64_t most_k,
                      int64_t most_lines) {
    const gs_matrices *view = &input->view;
    return input->along_k ? pack_of(product, view, input->size, product->layout.k, view->col_stride,
                                    view->row_stride, most_k)
                          : pack_of(product, view, input->size, input->lines, view->row_stride,
                                    view->col_stride, most_lines);
}

/* Returns how many of a tile's `area` results one thread should have. The more it has, the less
 * it reads from shared memory for each multiply-add. */
static int64_t results_for_thread(const gs_product *product, int64_t area) {
    int64_t threads = GS_WARP;
    if (area >= 2048)
        threads = 128;
    else if (area >= 512)
        threads = 64;

    /* The sums must fit in registers. */
    const int64_t size = gs_dtypes[product->working].size;
    int64_t most = 16;
    if (size == 4)
        most = 128;
    else if (size == 8)
        most = 64;
    int64_t results = gs_smaller(area / threads, most);

    /* An input that cannot be loaded four elements at a time needs more registers for addresses. */
    for (int which = GS_MATRIX_A; which <= GS_MATRIX_B && results > 64; which++) {
        const gs_input input = gs_input_of(product, which);
        if (gs_input_pack(product, &input, 4, 4) != 4)
            results = 64;
    }
    return results;
}

/* Divides a tile among threads, each with a rectangle that is about square, and chooses the
 * depth of a step. */
static tiling tiling_of(const gs_product *product, int64_t height, int64_t width) {
    const int64_t size = gs_dtypes[product->working].size;
    const int64_t area = height * width;
    const int64_t results = results_for_thread(product, area);
    /* If the rectangle cannot be square, a small one is wide and a large one is tall. */
    const int col_bits = (gs_log2_ceil(results) + (results <= 8 ? 1 : 0)) / 2;
    const int64_t cols = gs_smaller((int64_t)1 << col_bits, width);
    int64_t deepest = 32;
    if (area == MAX_SIDE * MAX_SIDE)
        deepest = 8;
    else if (gs_smaller(height, width) > 16)
        deepest = 16;
    return (tiling){
        .height = height,
        .width = width,
        .depth = gs_clamp(gs_pow2_floor(STEP_BYTES / size / (height + width)), 4, deepest),
        .rows = results / cols,
        .cols = cols,
        .threads = area / results,
    };
}

/* Estimates the time of a product, in multiply-adds of one multiprocessor. The constants were
 * measured on an H200, in f32. */
static double estimate(const gs_product *product, const tiling *t, const gs_parts *parts,
                       int64_t processors) {
    /* The speed with tiles of 512 results, 1024 and so on, relative to that with the largest. */
    static const double rates[] = {0.42, 0.6, 0.61, 0.82, 0.94, 1};
    enum { FIRST_RATE_BITS = 9, TILE_OVERHEAD = 24 /* values of k */ };
    const double blend_launch = 1e6;
    const double blend_byte = 0.16;
    const int64_t area = t->height * t->width;
    const int64_t waves = gs_ceil_div(count_tiles(product, t) * parts->count, processors);
    const double rate = rates[gs_larger(gs_log2_ceil(area) - FIRST_RATE_BITS, 0)];
    const double blend = blend_launch + blend_byte * (double)gs_parts_bytes(product, parts);
    return (double)waves * (double)area * (double)(parts->length + TILE_OVERHEAD) / rate +
           (parts->count > 1 ? blend : 0);
}

static void halve_longer_side(int64_t *height, int64_t *width) {
    if (*height >= *width)
        *height /= 2;
    else
        *width /= 2;
}

/* Returns the tiling with the least estimated time, and sets `chosen` to its parts of k. It
 * tries ever smaller tiles, from the largest that the matrix can use, each with k whole and with
 * k split. */
static tiling choose_tile(const gs_product *product, const gs_tuning *tuning, int64_t processors,
                          gs_parts *chosen) {
    /* Small tiles wait for memory, so a multiprocessor should have several: this many results in
     * all, in at most this many blocks. */
    enum { RESIDENT_RESULTS = 4096, MAX_RESIDENT = 8 };
    const gs_product_layout *layout = &product->layout;
    const int64_t most_area = product->working == GS_C128 ? 64 * 64 : MAX_SIDE * MAX_SIDE;
    int64_t height = gs_clamp(gs_pow2_ceil(layout->m), LEAST_SIDE, MAX_SIDE);
    int64_t width = gs_clamp(gs_pow2_ceil(layout->n), LEAST_SIDE, MAX_SIDE);
    while (height * width > most_area)
        halve_longer_side(&height, &width);
    tiling best = tiling_of(product, height, width);
    double least = INFINITY;
    do {
        const tiling t = tiling_of(product, height, width);
        const int64_t blocks =
            processors * gs_clamp(RESIDENT_RESULTS / (height * width), 1, MAX_RESIDENT);
        const int64_t most_parts =
            gs_smaller(blocks / count_tiles(product, &t), layout->k / LEAST_PART);
        const int64_t candidates[] = {1, most_parts};
        for (int k = 0; k < (most_parts > 1 ? 2 : 1); k++) {
            const gs_parts parts = gs_parts_of(layout->k, candidates[k], t.depth);
            const double cost = estimate(product, &t, &parts, processors);
            if (cost < least) {
                least = cost;
                best = t;
                *chosen = parts;
            }
        }
        halve_longer_side(&height, &width);
    } while (height * width >= tuning->matmul_least_tile);
    return best;
}

static void define_input(gs_launcher *launcher, const gs_product *product, int which,
                         const tiling *t) {
    const gs_input input = gs_input_of(product, which);
    gs_launcher_define(launcher, which == GS_MATRIX_B ? "B_ALONG_K" : "A_ALONG_K", input.along_k);
    gs_launcher_define(launcher, which == GS_MATRIX_B ? "B_PACK" : "A_PACK",
                       gs_input_pack(product, &input, t->depth, LEAST_SIDE));
    launcher->reach = gs_larger(gs_larger(launcher->reach, product->layout.k),
                                gs_magnitude(input.view.row_stride) * input.lines +
                                    gs_magnitude(input.view.col_stride) * t->depth);
}

/* Adds a launch of matmul.cu. If `rejected` is not NULL, it stores only the strips that are
 * marked there. */
static gs_status add_tiles(gs_call *call, const gs_product *product, const tiling *t,
                           const gs_parts *parts, const uint8_t *rejected) {
    const gs_product_layout *layout = &product->layout;
    const int64_t size = gs_dtypes[product->working].size;
    const int64_t run = gs_smaller(t->cols, GS_MAX_ACCESS / size);
    gs_launcher launcher;
    GS_TRY(gs_launcher_start_product(&launcher, call, product, &product->factors));
    GS_PASS_COPY(&launcher, *parts);
    GS_PASS_COPY(&launcher, rejected);
    gs_launcher_define(&launcher, "SPLIT", parts->count > 1);
    gs_launcher_define(&launcher, "REDO", rejected != NULL);
    gs_launcher_define(&launcher, "HEIGHT", t->height);
    gs_launcher_define(&launcher, "WIDTH", t->width);
    gs_launcher_define(&launcher, "DEPTH", t->depth);
    gs_launcher_define(&launcher, "ROWS", t->rows);
    gs_launcher_define(&launcher, "COLS", t->cols);
    gs_launcher_define(&launcher, "MIN_BLOCKS", size == 4 && t->threads == 256 ? 2 : 1);
    define_input(&launcher, product, GS_MATRIX_A, t);
    define_input(&launcher, product, GS_MATRIX_B, t);
    int64_t c_pack;
    if (parts->count > 1)
        c_pack = gs_smaller(run, gs_lowest_bit((uint64_t)layout->n));
    else
        c_pack = pack_of(product, &layout->c, gs_dtypes[product->dtypes[GS_MATRIX_C]].size,
                         layout->n, layout->c.col_stride, layout->c.row_stride, run);
    gs_launcher_define(&launcher, "C_PACK", c_pack);
    return gs_launcher_finish(&launcher, "matmul", "", count_tiles(product, t) * parts->count,
                              (int)t->threads);
}

gs_status gs_cuda_redo_strips(gs_call *call, const gs_product *product, const gs_tensor_plan *plan,
                              int64_t width) {
    const tiling t = tiling_of(product, GS_TILE_ROWS, width);
    return add_tiles(call, product, &t, &plan->parts, plan->rejected);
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
