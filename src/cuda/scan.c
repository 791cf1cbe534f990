/* Plans a scan, which is always one launch: of kernels/device/scan_narrow.cu for a packed matrix
 * with a few columns, of scan_columns.cu down other awkward widths (scan_columns.c), and otherwise
 * of scan.cu. */
#include "cuda/fold.h"

/* Whether the fold is a packed matrix whose rows are short and allow only narrow accesses. */
static bool is_narrow(const gs_fold_layout *layout) {
    enum { LEAST_ELEMENTS = 4096, ROW_BYTES = 160, CARRY_BYTES = 32, MAX_ACC_BYTES = 8 };
    const gs_fold *fold = layout->fold;
    const gs_job *job = &fold->job;
    const int fast = layout->fast;
    int64_t size = gs_larger(fold->acc_size, GS_REGISTER_BYTES);
    int64_t columns = job->shape[fast];
    if (job->ndim != 2 || columns < 2 || job->is_costly || size > MAX_ACC_BYTES ||
        gs_job_count(job, 0, 2) < LEAST_ELEMENTS)
        return false;
    if (columns * size > (fold->across ? CARRY_BYTES : ROW_BYTES))
        return false;
    if (layout->pack * size >= (fold->across ? GS_MAX_ACCESS : GS_MAX_ACCESS / 2))
        return false;
    for (int k = 0; k < job->operand_count; k++)
        if (job->operands[k].strides[1 - fast] != columns * job->operands[k].strides[fast])
            return false;
    return true;
}

static gs_status add_narrow_scan(gs_call *call, const gs_fold_layout *layout) {
    const gs_fold *fold = layout->fold;
    int64_t columns = fold->job.shape[layout->fast];
    int64_t count = gs_job_count(&fold->job, 0, 2);

    /* The kernel sees the matrix as one dimension. */
    gs_operand operands[GS_MAX_OPERANDS];
    gs_job flat = fold->job;
    flat.ndim = 1;
    flat.shape[0] = count;
    flat.operands = operands;
    for (int k = 0; k < flat.operand_count; k++) {
        operands[k] = fold->job.operands[k];
        operands[k].strides[0] = operands[k].strides[layout->fast];
    }

    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, &flat));
    const gs_tuning *tuning = &launcher.tuning;
    int64_t point_bytes = gs_larger(gs_pack_bytes(&flat, 0, 1, GS_READ), 1);
    int64_t rows_in_run =
        tuning->narrow_bytes / gs_larger(fold->acc_size, GS_REGISTER_BYTES) / columns;
    int64_t run = gs_larger(rows_in_run, 1) * columns;
    int64_t tile = tuning->narrow_threads * run;
    int64_t tiles = gs_ceil_div(count, tile);
    gs_launcher_operands(&launcher, 0, 1, true);
    gs_launcher_define(&launcher, "UNROLL", run / 2);
    gs_launcher_define(&launcher, "RUN", run);
    gs_launcher_define(&launcher, "COLUMNS", columns);
    gs_launcher_define(&launcher, "DOWN", fold->across);
    gs_launcher_define(&launcher, "EXCLUSIVE", fold->exclusive);
    gs_launcher_define(
        &launcher, "MIN_BLOCKS",
        gs_larger(tuning->narrow_blocks / gs_ceil_div(point_bytes, GS_REGISTER_BYTES), 1));
    gs_launcher_prefetch(&launcher, fold->across ? tuning->narrow_ahead_kib : 0, tile, point_bytes);
    gs_launcher_pass_scalars(&launcher);
    GS_PASS_COPY(&launcher, count);
    /* Only a scan down the columns carries anything from one tile to the next. */
    const gs_look_back look_back = {.trees = 1,
                                    .tiles = fold->across ? tiles : 0,
                                    .total_bytes = columns * fold->acc_size,
                                    .tickets = tuning->narrow_tickets};
    GS_TRY(gs_launcher_look_back(&launcher, look_back));
    return gs_launcher_finish(&launcher, "scan_narrow", fold->operator_text, tiles,
                              tuning->narrow_threads);
}

/* Adds the last three parameters of scan.cu. Each warp that looks back has its own tree in each
 * group of results. */
static gs_status pass_trees(gs_launcher *launcher, const gs_fold_layout *layout) {
    int64_t trees_in_group = gs_smaller(layout->x, layout->threads / GS_WARP);
    const gs_look_back look_back = {
        .trees = layout->extent.groups * trees_in_group,
        .tiles = layout->extent.chunks > 1 ? layout->extent.chunks : 0,
        .total_bytes = gs_fold_row_bytes(layout) * layout->x / trees_in_group,
        .tickets = launcher->tuning.scan_tickets,
    };
    GS_TRY(gs_launcher_look_back(launcher, look_back));
    int64_t nodes_per_tree = gs_look_back_nodes(look_back.tiles);
    GS_PASS_COPY(launcher, nodes_per_tree);
    return GS_OK;
}

/* Returns how many blocks should fit on a multiprocessor. Long code and large accumulators need
 * the registers of several. */
static int64_t count_resident(const gs_fold_layout *layout, const gs_tuning *tuning) {
    int64_t resident = tuning->scan_blocks;
    if (layout->fold->job.is_costly || gs_fold_row_bytes(layout) > 4 * GS_REGISTER_BYTES)
        resident = 1;
    else if (gs_fold_row_bytes(layout) > 2 * GS_REGISTER_BYTES)
        resident = 2;
    return gs_smaller(resident, gs_larger(GS_FULL_BLOCK / layout->threads, 1));
}

static bool needs_several_tiles(const gs_fold_layout *layout) {
    return gs_fold_tile_length(layout) < layout->extent.length;
}

gs_status gs_cuda_scan(gs_call *call, const gs_fold *fold) {
    enum { MANY_COLUMNS = 8 * GS_WARP };
    gs_fold_layout layout = gs_fold_choose_pack(fold);
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, &fold->job));
    const gs_tuning *tuning = &launcher.tuning;
    if (is_narrow(&layout)) {
        const bool prefers_columns = fold->across &&
                                     fold->job.shape[layout.fast] > tuning->narrow_columns &&
                                     gs_scan_fits_columns(&layout, tuning);
        return prefers_columns ? gs_add_column_scan(&launcher, fold)
                               : add_narrow_scan(call, &layout);
    }
    int64_t acc_bytes = (int64_t)layout.pack * fold->acc_size;
    int64_t pack_bytes = gs_larger(gs_larger(acc_bytes, (int64_t)layout.pack * GS_REGISTER_BYTES),
                                   gs_pack_bytes(&fold->job, layout.fast, layout.pack, GS_READ));
    int64_t most_unroll = tuning->scan_bytes / pack_bytes;
    layout.threads = tuning->scan_threads;
    gs_fold_choose_team(&layout, tuning, GS_WARP, most_unroll);
    if (needs_several_tiles(&layout)) {
        /* Every team needs a warp to look back for it. A warp does so for one team, or for
         * several if packs are narrow and there are many columns. */
        int64_t teams_for_warp = 1;
        if (fold->job.shape[layout.fast] >= MANY_COLUMNS)
            teams_for_warp = gs_pow2_floor(GS_MAX_ACCESS / gs_fold_row_bytes(&layout));
        int64_t most_x = gs_smaller(layout.threads / GS_WARP * teams_for_warp, GS_WARP);
        gs_fold_choose_team(&layout, tuning, most_x, most_unroll);
    }
    if (gs_scan_suits_columns(&layout, tuning))
        return gs_add_column_scan(&launcher, fold);
    bool parks = tuning->scan_parked && !fold->job.is_costly && needs_several_tiles(&layout) &&
                 layout.threads * layout.unroll * acc_bytes <= GS_FOLD_SHARED_BYTES;
    int64_t stretches = parks ? 2 : 1;
    layout.extent.groups = gs_fold_count_groups(&layout, layout.y);
    layout.extent.chunks =
        gs_ceil_div(layout.extent.length, gs_fold_tile_length(&layout) * stretches);

    gs_fold_define_layout(&launcher, &layout, false);
    GS_TRY(pass_trees(&launcher, &layout));
    gs_launcher_define(&launcher, "EXCLUSIVE", fold->exclusive);
    gs_launcher_define(&launcher, "PARKED", parks);
    gs_launcher_define(&launcher, "PARKED_ALIGNMENT",
                       gs_lowest_bit((uint64_t)acc_bytes | GS_MAX_ACCESS));
    gs_launcher_prefetch(&launcher, layout.extent.chunks > 1 ? tuning->scan_ahead_kib : 0,
                         layout.threads * layout.unroll * stretches, pack_bytes);
    gs_launcher_define(&launcher, "MIN_BLOCKS", count_resident(&layout, tuning));
    return gs_launcher_finish(&launcher, "scan", fold->operator_text,
                              layout.extent.groups * layout.extent.chunks, (int)layout.threads);
}
