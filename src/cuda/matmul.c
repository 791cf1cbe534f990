/* Plans kernels/device/matmul.cu and matmul_blend.cu. */
#include "base/integer.h"
#include "cuda/launch.h"

enum { BLEND_THREADS = 256, LEAST_SIDE = 8, LEAST_PART = 256, STEP_BYTES = 18 << 10 };

typedef struct tiling {
    int64_t height, width, depth, rows, cols;
} tiling;

static gs_status start(gs_launcher *launcher, gs_call *call, const gs_product *product) {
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
    launcher->values[launcher->value_count++] = (void *)&product->factors;
    return GS_OK;
}

gs_status gs_cuda_blend(gs_call *call, const gs_product *product, const char *sums, int64_t parts) {
    const int64_t count = product->count * product->layout.m * product->layout.n;
    gs_launcher launcher;
    GS_TRY(start(&launcher, call, product));
    launcher.reach = count;
    gs_launcher_pass(&launcher, &sums, sizeof sums);
    gs_launcher_pass(&launcher, &parts, sizeof parts);
    gs_launcher_pass(&launcher, &count, sizeof count);
    return gs_launcher_finish(&launcher, "matmul_blend", "", gs_ceil_div(count, BLEND_THREADS),
                              BLEND_THREADS);
}

static int64_t count_tiles(const gs_product *product, const tiling *t) {
    return product->count * gs_ceil_div(product->layout.m, t->height) *
           gs_ceil_div(product->layout.n, t->width);
}

/* The largest tile that the matrix can use and that leaves no multiprocessor idle. */
static tiling choose_tile(const gs_product *product, const gs_tuning *tuning, int64_t wanted) {
    const int64_t size = gs_dtypes[product->working].size, side = tuning->matmul_side;
    tiling t = {gs_clamp(gs_pow2_ceil(product->layout.m), LEAST_SIDE, gs_pow2_floor(side)),
                gs_clamp(gs_pow2_ceil(product->layout.n), LEAST_SIDE, gs_pow2_floor(side))};
    while (t.height * t.width * size > side * side * 4 ||
           (t.height * t.width > 64 * 64 && count_tiles(product, &t) < wanted))
        *(t.height >= t.width ? &t.height : &t.width) /= 2;
    const int64_t area = t.height * t.width;
    const int64_t own = gs_clamp(area / 32, 2, gs_larger(area / 256, 64 / size));
    t.cols = gs_smaller((int64_t)1 << (gs_log2_ceil(own) + 1) / 2, t.width);
    t.rows = own / t.cols;
    t.depth = gs_clamp(gs_pow2_floor(STEP_BYTES / size / (t.height + t.width)), 4,
                       gs_pow2_floor(own == 64 ? tuning->matmul_depth : 2 * tuning->matmul_depth));
    return t;
}

/* How many elements, up to `most`, one access can move along the dimension with these two. */
static int64_t pack_of(const gs_product *product, const gs_matrices *matrices, gs_dtype dtype,
                       int64_t extent, int64_t stride, int64_t other_stride, int64_t most) {
    const int size = gs_dtypes[dtype].size;
    uint64_t bits = (uintptr_t)matrices->data | (uint64_t)other_stride | (uint64_t)(extent * size) |
                    (uint64_t)(most * size) | GS_MAX_ACCESS;
    for (int d = 0; d < product->layout.batch_ndim; d++)
        bits |= (uint64_t)matrices->batch_strides[d];
    return stride == size ? gs_larger((int64_t)(bits & -bits) / size, 1) : 1;
}

static void define_input(gs_launcher *launcher, const gs_product *product, int which,
                         const tiling *t) {
    const gs_product_layout *layout = &product->layout;
    const gs_matrices *input = which ? &layout->b : &layout->a;
    const int64_t lines = which ? layout->n : layout->m;
    const int64_t line_stride = which ? input->col_stride : input->row_stride;
    const int64_t k_stride = which ? input->row_stride : input->col_stride;
    const bool along_k =
        k_stride && (!line_stride || gs_magnitude(k_stride) < gs_magnitude(line_stride));
    const gs_dtype dtype = product->dtypes[which];
    gs_launcher_define(launcher, which ? "B_ALONG_K" : "A_ALONG_K", along_k);
    gs_launcher_define(
        launcher, which ? "B_PACK" : "A_PACK",
        along_k ? pack_of(product, input, dtype, layout->k, k_stride, line_stride, t->depth)
                : pack_of(product, input, dtype, lines, line_stride, k_stride, LEAST_SIDE));
    launcher->reach =
        gs_larger(gs_larger(launcher->reach, gs_larger(lines, layout->k)),
                  gs_magnitude(line_stride) * lines + gs_magnitude(k_stride) * layout->k);
}

gs_status gs_cuda_multiply(gs_call *call, const gs_product *product) {
    const gs_product_layout *layout = &product->layout;
    const int64_t size = gs_dtypes[product->working].size;
    gs_launcher launcher;
    GS_TRY(start(&launcher, call, product));
    const int64_t wanted =
        gs_launcher_device(&launcher)->processors * launcher.tuning.matmul_blocks;
    const tiling t = choose_tile(product, &launcher.tuning, wanted / 2);
    const int64_t tiles = count_tiles(product, &t);

    /* With few tiles, blocks share out k as well. Their sums are a tile each. */
    struct {
        int64_t parts, length;
        char *sums;
    } split = {gs_larger(gs_smaller(wanted / tiles, layout->k / LEAST_PART), 1)};
    split.length = gs_round_up(gs_ceil_div(layout->k, split.parts), t.depth);
    split.parts = gs_ceil_div(layout->k, split.length);
    if (split.parts > 1)
        GS_TRY(gs_call_scratch(call, product->count * split.parts * layout->m * layout->n * size,
                               &split.sums));
    gs_launcher_pass(&launcher, &split, sizeof split);
    gs_launcher_define(&launcher, "SPLIT", split.parts > 1);
    gs_launcher_define(&launcher, "HEIGHT", t.height);
    gs_launcher_define(&launcher, "WIDTH", t.width);
    gs_launcher_define(&launcher, "DEPTH", t.depth);
    gs_launcher_define(&launcher, "ROWS", t.rows);
    gs_launcher_define(&launcher, "COLS", t.cols);
    gs_launcher_define(&launcher, "RESIDENT", size == 4 ? 2 : 1);
    define_input(&launcher, product, 0, &t);
    define_input(&launcher, product, 1, &t);
    gs_launcher_define(&launcher, "C_PACK",
                       pack_of(product, &layout->c, product->dtypes[2], layout->n,
                               layout->c.col_stride, layout->c.row_stride,
                               gs_smaller(t.cols, GS_MAX_ACCESS / size)));
    GS_TRY(gs_launcher_finish(&launcher, "matmul", "", tiles * split.parts,
                              (int)(t.height * t.width / (t.rows * t.cols))));
    return split.parts > 1 ? gs_cuda_blend(call, product, split.sums, split.parts) : GS_OK;
}
