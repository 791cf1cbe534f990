/* Plans a scan of segments or by key, by kernels/device/segment_scan.cu. Given offsets,
 * mark_offsets.cu first sets a bit for the first row of each segment. If rows have so few bytes
 * that the bits would take much scratch memory, the rows go in a few slabs, which use the same bits
 * in turn. */
#include "cuda/segment.h"

enum { HEADS_SHARE = 30 }; /* the bits take at most this fraction of the input */

gs_status gs_cuda_mark_offsets(gs_call *call, const gs_segments *segments, gs_heads heads) {
    enum { THREAD_ROWS = 16 * GS_HEAD_BITS }; /* the most in no segment that a thread marks */
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, NULL));
    const int threads = launcher.tuning.segment_mark_threads;
    const int64_t tasks = gs_larger(gs_ceil_div(segments->count, GS_MARKED_SEGMENTS),
                                    (heads.end - heads.first) / THREAD_ROWS + 1);
    launcher.reach = segments->length + segments->count;
    gs_launcher_define(&launcher, "OFFSET_SIZE", segments->offsets.size);
    GS_PASS_COPY(&launcher, *segments);
    GS_PASS_COPY(&launcher, heads);
    gs_launcher_pass_outcome(&launcher, true);
    return gs_launcher_finish(&launcher, "mark_offsets", "", gs_ceil_div(tasks, threads), threads);
}

static int64_t bytes_of_heads(int64_t rows) {
    return gs_ceil_div(rows, GS_HEAD_BITS) * (int64_t)sizeof(uint32_t);
}

static gs_status mark_heads(gs_call *call, const gs_segment_fold *work, gs_heads heads) {
    GS_TRY(gs_cuda_zero_bytes(call, heads.words, (size_t)bytes_of_heads(heads.end - heads.first)));
    return gs_cuda_mark_offsets(call, &work->segments, heads);
}

/* The warps of a block, x across and y down, and the tile of each. */
typedef struct layout {
    gs_segment_tile tile;
    int64_t x, y;
} layout;

/* Returns the most warps that a block has threads and shared memory for. */
static int64_t count_warps(const gs_segment_launch *launch, const gs_segment_tile *tile) {
    const int64_t warp_bytes =
        gs_segment_tile_bytes(launch, tile) + gs_segment_tail_bytes(launch, tile->columns);
    return gs_smaller(launch->launcher.tuning.segment_scan_threads / GS_WARP,
                      gs_pow2_floor(GS_MAX_STATIC_SHARED / warp_bytes));
}

/* Shortens the runs of a matrix that has many columns and too few rows to fill a tile. */
static void fit_run(const gs_segment_launch *launch, gs_segment_tile *tile) {
    const int64_t rows = gs_ceil_div(launch->work->segments.length, GS_WARP);
    tile->run = gs_smaller(tile->run, gs_pow2_ceil(rows));
    if (tile->down)
        tile->pack = gs_smaller(tile->pack, tile->run);
}

/* A block's warps move its tiles together, each of which has 16 bytes of a row. */
static layout choose_wide(const gs_segment_launch *launch) {
    const gs_fold *fold = &launch->work->fold;
    const int64_t size = gs_larger(gs_larger(fold->acc_size, GS_REGISTER_BYTES),
                                   fold->job.operands[GS_SEGMENT_SRC].size);
    gs_segment_tile tile = {.columns = gs_pow2_floor(GS_MAX_ACCESS / size)};
    tile.run = gs_pow2_floor(launch->launcher.tuning.segment_scan_bytes / (tile.columns * size));
    tile.pack = gs_smaller(gs_segment_pack(launch, false), tile.columns);
    fit_run(launch, &tile);
    /* The groups of columns are as nearly equal as they can be. */
    const int64_t parts = gs_ceil_div(launch->arrays.width, tile.columns);
    tile.team_warps = gs_ceil_div(parts, gs_ceil_div(parts, count_warps(launch, &tile)));
    return (layout){.tile = tile, .x = tile.team_warps, .y = 1};
}

static layout choose_layout(const gs_segment_launch *launch) {
    const bool by_columns = gs_segment_is_transposed(launch->work);
    if (!by_columns && !gs_segment_is_narrow(launch))
        return choose_wide(launch);
    layout chosen = {.tile = gs_segment_warp_tile(launch, by_columns,
                                                  launch->launcher.tuning.segment_scan_bytes),
                     .x = 1};
    chosen.y = count_warps(launch, &chosen.tile);
    if (by_columns) {
        fit_run(launch, &chosen.tile);
        const int64_t tiles = gs_ceil_div(launch->work->segments.length, GS_WARP * chosen.tile.run);
        chosen.x = chosen.y / gs_smaller(chosen.y, gs_pow2_ceil(tiles));
        chosen.y /= chosen.x;
    }
    return chosen;
}

gs_status gs_cuda_scan_segments(gs_call *call, const gs_segment_fold *work) {
    gs_segment_launch launch;
    GS_TRY(gs_segment_launch_start(&launch, call, work, NULL));
    gs_launcher *launcher = &launch.launcher;
    const gs_tuning *tuning = &launcher->tuning;
    const layout block = choose_layout(&launch);
    const int64_t length = work->segments.length;
    const int64_t threads = block.x * block.y * GS_WARP;
    const int64_t rows = block.y * GS_WARP * block.tile.run;
    const int64_t tiles = gs_ceil_div(length, rows);
    gs_look_back look_back = gs_segment_grid_set(&launch, tiles, block.x, block.tile.columns);
    const int64_t groups = look_back.trees / block.x;
    if (groups * tiles > INT32_MAX)
        return gs_fail(GS_ERROR_UNSUPPORTED, "this needs more than 2^31 blocks; split the array");

    /* A slab is a whole number of tiles. */
    const int64_t room =
        gs_larger(work->input_bytes / HEADS_SHARE, tuning->segment_heads_kib << 10);
    const bool by_key = work->keys.data != NULL;
    const int64_t slabs = by_key ? 1 : gs_ceil_div(bytes_of_heads(length), gs_larger(room, 1));
    const int64_t slab_rows = gs_ceil_div(tiles, slabs) * rows;
    gs_heads heads = {0};
    if (by_key)
        gs_launcher_keys(launcher, &work->keys, false);
    else
        GS_TRY(gs_call_scratch(call, bytes_of_heads(gs_smaller(slab_rows, length)),
                               (char **)&heads.words));

    gs_segment_define_tile(&launch, &block.tile);
    gs_launcher_define(launcher, "X", block.x);
    gs_launcher_define(launcher, "BY_KEY", by_key);
    gs_launcher_define(launcher, "EXCLUSIVE", work->fold.exclusive);
    const int64_t blocks =
        block.tile.columns > 1 ? tuning->segment_scan_row_blocks : tuning->segment_scan_blocks;
    const int64_t wanted = blocks * tuning->segment_scan_threads;
    gs_launcher_define(launcher, "MIN_BLOCKS",
                       gs_segment_resident(&launch, block.tile.columns, threads, wanted / threads));
    gs_launcher_prefetch(launcher, look_back.tiles ? tuning->segment_scan_ahead_kib : 0,
                         rows * block.x * block.tile.columns,
                         work->fold.job.operands[GS_SEGMENT_SRC].size +
                             (by_key ? work->keys.size : 0));
    look_back.tickets = tuning->segment_scan_tickets;
    GS_TRY(gs_launcher_look_back(launcher, look_back));
    void *const *look_back_values = launcher->values; /* every slab passes these two again */
    GS_TRY(gs_launcher_compile(launcher, "segment_scan", work->fold.operator_text, (int)threads));
    for (; heads.first < length; heads.first = heads.end) {
        const uint32_t first_block = (uint32_t)(heads.first / rows * groups);
        heads.end = gs_smaller(heads.first + slab_rows, length);
        if (!by_key)
            GS_TRY(mark_heads(call, work, heads));
        for (int k = launcher->value_count; k < 2; k++)
            gs_launcher_pass_in_place(launcher, look_back_values[k], sizeof(void *));
        GS_PASS_COPY(launcher, launch.arrays);
        GS_PASS_COPY(launcher, launch.grid);
        if (by_key)
            GS_PASS_COPY(launcher, work->keys);
        else
            GS_PASS_COPY(launcher, heads);
        GS_PASS_COPY(launcher, first_block);
        GS_TRY(gs_launcher_add(launcher, gs_ceil_div(heads.end - heads.first, rows) * groups));
    }
    return GS_OK;
}
