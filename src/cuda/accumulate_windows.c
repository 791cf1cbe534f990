/* Plans kernels/device/add_windows.cu and add_tiles.cu, a repeatable scatter-add with no sort. */
#include "base/integer.h"
#include "cuda/accumulate.h"

enum {
    THREADS = 256,
    ITEMS = 4,
    WINDOW_BYTES = 4096, /* of one warp's totals */
    MOST_ROUNDS = 64,    /* that a warp adds one after another, for the error bound */
    BLOCKS_FOR_A_PROCESSOR = 4
};

static int total_size(const gs_accumulation *a) {
    return gs_dtypes[gs_total_dtype(a->operands[GS_SUMS_OPERAND].dtype)].size;
}

static int64_t count_windows(const gs_accumulation *a) {
    return gs_ceil_div(a->indices.places, WINDOW_BYTES / total_size(a));
}

bool gs_adding_suits_windows(const gs_accumulation *a, const gs_tuning *tuning) {
    if (gs_kind_of(a->operands[GS_SUMS_OPERAND].dtype) != GS_KIND_REAL ||
        gs_job_count(&a->job, 0, a->job.ndim) != 1 || a->job.ndim != 1 || !a->indices.places)
        return false;
    /* Every term is read once for each window. */
    const int64_t windows = count_windows(a);
    return windows <= tuning->add_windows ||
           windows * gs_larger(a->indices.count, THREADS * ITEMS) <= tuning->add_window_reads;
}

gs_status gs_cuda_add_in_windows(gs_call *call, const gs_accumulation *a) {
    const gs_index_list *indices = &a->indices;
    gs_adding adding;
    gs_launcher launcher;
    gs_adding_describe(&adding, a, a->operands[GS_SUMS_OPERAND].size);
    GS_TRY(gs_adding_start(&launcher, call, &adding, a->index_dtype));
    const int64_t windows = count_windows(a);
    const int64_t wanted =
        gs_ceil_div(BLOCKS_FOR_A_PROCESSOR * gs_launcher_device(&launcher)->processors, windows);
    const int64_t tile_terms = gs_smaller(
        gs_round_up(gs_ceil_div(indices->count, wanted), THREADS * ITEMS), THREADS * MOST_ROUNDS);
    const int64_t tiles = gs_ceil_div(indices->count, tile_terms);
    gs_window_sums layout = {.place_stride = a->place_stride,
                             .windows = (uint32_t)windows,
                             .tiles = (uint32_t)tiles,
                             .tile_terms = (uint32_t)tile_terms};
    GS_TRY(gs_call_scratch(call, tiles * indices->places * total_size(a), &layout.partials));
    gs_launcher_define(&launcher, "WINDOW", WINDOW_BYTES / total_size(a));
    gs_launcher_define(&launcher, "ITEMS", ITEMS);
    GS_PASS_COPY(&launcher, *indices);
    GS_PASS_COPY(&launcher, layout);
    gs_launcher_pass_outcome(&launcher, true);
    GS_TRY(gs_launcher_finish(&launcher, "add_windows", "", tiles * windows, THREADS));

    const int64_t team = tiles > GS_WARP / 2 ? GS_WARP : 1;
    GS_TRY(gs_adding_start(&launcher, call, &adding, GS_I64));
    gs_launcher_define(&launcher, "TEAM", team);
    GS_PASS_COPY(&launcher, indices->places);
    GS_PASS_COPY(&launcher, layout);
    return gs_launcher_finish(&launcher, "add_tiles", "",
                              gs_ceil_div(indices->places * team, THREADS), THREADS);
}
