/* Plans kernels/device/matmul_vector.cu, for a matrix times a column or a row times a matrix. */
#include "cuda/matmul.h"

/* If k is split, each block should still read this much. */
enum { LEAST_PART_BYTES = 128 << 10 };

bool gs_cuda_suits_vector(const gs_stream *stream, const gs_product *product) {
    (void)stream;
    return (product->layout.m == 1) != (product->layout.n == 1);
}

/* A row times a matrix is the matrix's transpose times a column. */
static gs_product transposed(const gs_product *product) {
    gs_product other = *product;
    gs_product_layout *layout = &other.layout;
    layout->a = gs_input_of(product, GS_MATRIX_B).view;
    layout->b = gs_matrices_transposed(product->layout.a);
    layout->c = gs_matrices_transposed(product->layout.c);
    layout->m = product->layout.n;
    layout->n = product->layout.m;
    other.dtypes[GS_MATRIX_A] = product->dtypes[GS_MATRIX_B];
    other.dtypes[GS_MATRIX_B] = product->dtypes[GS_MATRIX_A];
    return other;
}

/* Returns how many threads share the k of one row. If `a` is read along k, each of them should
 * have one round of loads. If it is read down its columns, a block should have many teams side
 * by side, for coalescing: as many as still give every multiprocessor a block, or a whole warp
 * if k will be split. */
static int64_t choose_team(const gs_launcher *launcher, const gs_product *product,
                           const gs_input *a, int64_t pack, int64_t threads) {
    const int64_t k = product->layout.k;
    const int64_t loads = launcher->tuning.vector_loads;
    /* Neighbouring lanes should read a run of this size. One that is not aligned shares sectors
     * with its neighbours, so it is made twice as long. */
    const int64_t bytes =
        launcher->tuning.vector_run_bytes * (pack * a->size < GS_MAX_ACCESS ? 2 : 1);
    const int64_t least = gs_smaller(gs_pow2_floor(bytes / (pack * a->size)), GS_WARP);
    if (a->along_k)
        return gs_clamp(gs_pow2_floor(k / (pack * loads)),
                        gs_smaller(least, gs_pow2_ceil(k / pack)), threads);
    const int64_t packs = product->count * a->lines / pack;
    const int64_t share = gs_pow2_floor(packs / gs_launcher_device(launcher)->processors);
    const bool splits = 2 * share < least && k * least * pack * a->size >= 2 * LEAST_PART_BYTES;
    const int64_t teams = gs_smaller(splits ? GS_WARP : gs_larger(share, least), GS_WARP);
    return gs_smaller(threads / gs_smaller(teams, gs_pow2_ceil(packs)),
                      gs_pow2_ceil(gs_ceil_div(k, loads)));
}

gs_status gs_cuda_multiply_vector(gs_call *call, const gs_product *given) {
    gs_product *product = gs_arena_alloc(&call->arena, sizeof *product);
    if (!product)
        return gs_fail_memory();
    *product = given->layout.n == 1 ? *given : transposed(given);
    gs_launcher launcher;
    GS_TRY(gs_launcher_start_product(&launcher, call, product, &given->factors));
    const gs_input a = gs_input_of(product, GS_MATRIX_A);
    const gs_input b = gs_input_of(product, GS_MATRIX_B);
    const int64_t k = product->layout.k;
    const int64_t count = product->count * a.lines;
    const int64_t pack = gs_input_pack(product, &a, GS_MAX_ACCESS, GS_MAX_ACCESS);
    const int64_t run = a.along_k ? pack : 1;
    const int threads =
        a.along_k ? launcher.tuning.vector_threads : launcher.tuning.vector_down_threads;
    const int64_t team = choose_team(&launcher, product, &a, pack, threads);
    const int64_t blocks = gs_ceil_div(count, threads / team * pack / run);

    const int64_t processors = gs_launcher_device(&launcher)->processors;
    /* Split k if the rows alone leave a quarter of the multiprocessors idle, or more. */
    int64_t most_parts = 1;
    if (4 * blocks <= 3 * processors)
        most_parts =
            gs_smaller(2 * processors / blocks, count / blocks * k / (LEAST_PART_BYTES / a.size));
    gs_parts parts = gs_parts_of(k, most_parts, team * run);
    if (parts.count > 1)
        GS_TRY(gs_call_scratch(call, gs_parts_bytes(product, &parts), &parts.sums));
    launcher.reach = gs_larger(count, k * gs_larger(gs_larger(gs_magnitude(a.view.col_stride), 1),
                                                    gs_magnitude(b.view.col_stride)));
    GS_PASS_COPY(&launcher, parts);
    GS_PASS_COPY(&launcher, count);
    gs_launcher_define(&launcher, "SPLIT", parts.count > 1);
    gs_launcher_define(&launcher, "TEAM", team);
    gs_launcher_define(&launcher, "LOADS",
                       launcher.tuning.vector_loads * (pack * a.size > GS_REGISTER_BYTES ? 1 : 2));
    gs_launcher_define(&launcher, "ALONG_K", a.along_k);
    gs_launcher_define(&launcher, "A_PACK", pack);
    gs_launcher_define(&launcher, "B_PACK", gs_input_pack(product, &b, run, 1));
    GS_TRY(gs_launcher_finish(&launcher, "matmul_vector", "", blocks * parts.count, threads));
    if (parts.count == 1)
        return GS_OK;
    return gs_cuda_blend(call, given, parts.sums, parts.count);
}
