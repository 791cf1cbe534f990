/* Plans kernels/device/find_runs.cu, and describes keys to the kernels that include heads.cuh. */
#include "base/integer.h"
#include "cuda/launch.h"

void gs_launcher_keys(gs_launcher *launcher, const gs_keys *keys, bool nans_equal) {
    const bool is_float = keys->infinity != UINT64_MAX;
    gs_launcher_define(launcher, "KEY_SIZE", keys->size);
    gs_launcher_define(launcher, "KEY_PARTS", keys->parts);
    gs_launcher_define(launcher, "KEY_INFINITY", is_float ? (int64_t)keys->infinity : 0);
    gs_launcher_define(launcher, "KEY_IS_BOOL", keys->is_bool);
    const bool is_packed = keys->stride == (int64_t)keys->size * keys->parts;
    gs_launcher_define(launcher, "KEY_PACKED", is_packed);
    gs_launcher_define(launcher, "KEY_ALIGNED",
                       is_packed && (uintptr_t)keys->data % GS_MAX_ACCESS == 0);
    gs_launcher_define(launcher, "NANS_EQUAL", is_float && nans_equal);
}

static void define_sizes(gs_launcher *launcher, const gs_run_arrays *arrays) {
    gs_text *text = &launcher->prelude;
    gs_text_add(text, "#define GS_VECTOR_SIZES {{");
    for (const gs_run_pick *pick = arrays->picks; pick < arrays->picks + GS_RUN_PICKS; pick++)
        gs_text_format(text, "{%d, %d, %d}, ", pick->dst.size, pick->dst.parts,
                       pick->source.size != 0);
    gs_text_format(text, "}, %d, %d, %d}\n", arrays->totals.size, arrays->numbers.size,
                   arrays->order.size);
}

gs_status gs_cuda_find_runs(gs_call *call, const gs_run_finding *finding) {
    enum { SMALL_ACC_BYTES = 8 };
    const gs_run_arrays *arrays = &finding->arrays;
    const gs_fold *fold = finding->fold;
    gs_job job;
    if (fold) {
        job = fold->job;
        job.ndim = 0;
    }
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, fold ? &job : NULL));
    const gs_tuning *tuning = &launcher.tuning;
    const int64_t key_bytes = (int64_t)arrays->keys.size * arrays->keys.parts;
    const int64_t cell_bytes = fold ? fold->acc_size : 0;
    const int64_t source_bytes = fold ? job.operands[1].size : 0;
    const int64_t item_bytes = key_bytes + gs_larger(cell_bytes, source_bytes);
    const int64_t items = gs_smaller(gs_pow2_floor(tuning->runs_bytes / item_bytes), GS_WARP);
    const int64_t thread_bytes = items * (int)sizeof(uint16_t) + (items + 1) * cell_bytes;
    const int64_t threads =
        gs_smaller(tuning->runs_threads, gs_pow2_floor(GS_MAX_STATIC_SHARED / thread_bytes));
    const int64_t tile = threads * items;
    const int64_t tiles = gs_ceil_div(arrays->length + 1, tile);
    const bool is_small = cell_bytes <= SMALL_ACC_BYTES && !(fold && fold->op == GS_OP_CUSTOM);

    launcher.reach = arrays->length;
    gs_launcher_keys(&launcher, &arrays->keys, finding->nans_equal);
    define_sizes(&launcher, arrays);
    gs_launcher_define(&launcher, "ITEMS", items);
    gs_launcher_define(&launcher, "KEY_BYTES", tuning->runs_key_bytes);
    gs_launcher_define(&launcher, "FOLDS", fold != NULL);
    gs_launcher_define(
        &launcher, "MIN_BLOCKS",
        is_small ? gs_smaller(tuning->runs_blocks, gs_launcher_most_threads(&launcher) / threads)
                 : 1);
    gs_launcher_prefetch(&launcher, tuning->runs_ahead_kib, tile, key_bytes + source_bytes);
    GS_PASS_COPY(&launcher, *arrays);
    gs_launcher_pass_outcome(&launcher, arrays->least_room < arrays->length);
    /* The total is a gs_runs: an accumulator or a length, and an index. */
    const int64_t tail_bytes = fold ? fold->acc_size : (int)sizeof(int64_t);
    const gs_look_back look_back = {
        .trees = 1,
        .tiles = tiles,
        .total_bytes = gs_round_up(tail_bytes + (int)sizeof(int64_t), GS_MAX_ALIGNMENT),
        .tickets = tuning->runs_tickets};
    GS_TRY(gs_launcher_look_back(&launcher, look_back));
    return gs_launcher_finish(&launcher, "find_runs", fold ? fold->operator_text : "", tiles,
                              (int)threads);
}
