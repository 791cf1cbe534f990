/* Plans a reduction of segments or a sparse product, which is a launch of
 * kernels/device/segment_reduce.cu if the rows are narrow or the columns are packed, and otherwise
 * of segment_reduce_wide.cu. Then segment_finish.cu stores the segments that cross between blocks.
 */
#include "cuda/segment.h"

enum {
    SCRATCH_SHARE = 32,      /* the blocks' ends take at most this fraction of the input */
    LEAST_COLUMN_ROWS = 2048 /* for a column of a transposed matrix to have blocks of its own */
};

/* How a kernel's blocks divide the merge path. */
typedef struct division {
    int64_t threads;
    int64_t x, y;        /* a block has y chunks, in each of x parts of the columns */
    int64_t columns;     /* in a part */
    int64_t least, most; /* items in a chunk; the most is for the error bound */
    int64_t blocks;      /* that should fit on a multiprocessor */
    int64_t waves;
} division;

/* Returns the bytes of one tile's part of a gs_tile_ends. */
static int64_t bytes_of_ends(const gs_segment_launch *launch) {
    return 2 * launch->arrays.width * launch->work->fold.acc_size + (int)sizeof(int64_t);
}

/* Returns the blocks for each group of columns. They fill the GPU a whole number of times, unless
 * the job is too small for that. */
static int64_t count_tiles(const gs_segment_launch *launch, const division *d, int64_t resident) {
    const gs_segments *segments = &launch->work->segments;
    const int64_t items = segments->length + segments->count;
    const int64_t groups = gs_ceil_div(launch->arrays.width, d->x * d->columns);
    const int64_t wave = resident * gs_launcher_device(&launch->launcher)->processors;
    const int64_t needed = gs_ceil_div(items, d->y * d->most);
    const int64_t waves = gs_larger(d->waves, gs_ceil_div(needed * groups, wave));
    int64_t tiles = gs_smaller(waves * wave / groups, gs_ceil_div(items, d->y * d->least));
    tiles = gs_smaller(tiles, launch->work->input_bytes / SCRATCH_SHARE / bytes_of_ends(launch));
    return gs_larger(tiles, needed);
}

/* Passes what both kernels take first, and defines what segment_ends.cuh needs. */
static void pass_arrays(gs_segment_launch *launch, const division *d, const gs_segment_grid *grid) {
    gs_launcher *launcher = &launch->launcher;
    gs_launcher_define(launcher, "TAIL_BYTES", gs_segment_tail_bytes(launch, d->columns));
    gs_launcher_define(launcher, "LEVELS", 0);
    gs_launcher_define(launcher, "POLL_NANOSECONDS", 0);
    GS_PASS_COPY(launcher, launch->arrays);
    GS_PASS_COPY(launcher, *grid);
}

static gs_status add_finish(gs_segment_launch *launch, const division *d,
                            const gs_segment_grid *grid, gs_tile_ends ends) {
    enum { THREADS = 128 };
    gs_launcher *launcher = &launch->launcher;
    const int64_t parts = gs_ceil_div(launch->arrays.width, d->columns);
    const int64_t threads = parts * gs_round_up(grid->tiles, GS_WARP);
    GS_TRY(gs_segment_launch_restart(launch));
    launcher->reach = gs_larger(launcher->reach, threads);
    gs_launcher_define(launcher, "COLUMNS", d->columns);
    pass_arrays(launch, d, grid);
    GS_PASS_COPY(launcher, ends);
    return gs_launcher_finish(launcher, "segment_finish", launch->work->fold.operator_text,
                              gs_ceil_div(threads, THREADS), THREADS);
}

static gs_status add_launches(gs_segment_launch *launch, const char *name, const division *d) {
    gs_launcher *launcher = &launch->launcher;
    const int64_t resident = gs_segment_resident(launch, d->columns, d->threads, d->blocks);
    const int64_t tiles = count_tiles(launch, d, resident);
    const int64_t parts = gs_ceil_div(launch->arrays.width, d->columns);
    const int64_t groups = gs_ceil_div(parts, d->x);
    const gs_segment_grid grid = {.groups = (uint32_t)groups, .tiles = (uint32_t)tiles};
    gs_tile_ends ends = {0};
    if (tiles > 1) {
        const int64_t bytes = gs_round_up(tiles * bytes_of_ends(launch), (int)sizeof(int64_t));
        GS_TRY(gs_call_scratch(launcher->call, bytes, &ends.ends));
        ends.segments = (int64_t *)(ends.ends + bytes) - tiles;
    }
    gs_launcher_define(launcher, "OFFSET_SIZE", launch->work->segments.offsets.size);
    gs_launcher_define(launcher, "MIN_BLOCKS", resident);
    pass_arrays(launch, d, &grid);
    gs_launcher_pass_outcome(launcher, true);
    GS_PASS_COPY(launcher, ends);
    GS_TRY(gs_launcher_finish(launcher, name, launch->work->fold.operator_text, groups * tiles,
                              (int)d->threads));
    return tiles > 1 ? add_finish(launch, d, &grid, ends) : GS_OK;
}

static gs_status add_narrow(gs_segment_launch *launch, bool by_columns) {
    const gs_tuning *tuning = &launch->launcher.tuning;
    const gs_segment_tile tile = gs_segment_warp_tile(
        launch, by_columns, launch->product ? tuning->sparse_bytes : tuning->segment_bytes);
    const int64_t rows = GS_WARP * tile.run;
    /* Besides its tile, a warp has a mark for each row, a carry for each lane, a head and a tail.
     */
    const int64_t warp_bytes = gs_segment_tile_bytes(launch, &tile) + rows +
                               (GS_WARP + 3) * gs_segment_tail_bytes(launch, tile.columns);
    const int64_t warps = gs_smaller(tuning->segment_threads / GS_WARP,
                                     gs_pow2_floor(GS_MAX_STATIC_SHARED / warp_bytes));
    gs_segment_define_tile(launch, &tile);
    gs_launcher_define(&launch->launcher, "COMMUTATIVE", launch->work->fold.commutative);
    const gs_operand *dst = &launch->job.operands[GS_SEGMENT_DST];
    gs_launcher_define(&launch->launcher, "PACKED_RESULTS",
                       dst->strides[GS_SEGMENT_ROWS] == tile.columns * dst->size);
    /* A tile starts up to a warp's worth of rows before its chunk, and the least chunk fits in one.
     */
    const division d = {.threads = warps * GS_WARP,
                        .x = 1,
                        .y = warps,
                        .columns = tile.columns,
                        .least = gs_larger(rows - GS_WARP, GS_WARP),
                        .most = rows * GS_SEGMENT_ROUNDS,
                        .blocks = launch->product ? tuning->sparse_blocks : tuning->segment_blocks,
                        .waves = tuning->segment_waves};
    return add_launches(launch, "segment_reduce", &d);
}

static gs_status add_wide(gs_segment_launch *launch) {
    enum { MAX_ROW_BYTES = 32, MAX_UNROLL = 8 };
    const gs_tuning *tuning = &launch->launcher.tuning;
    const gs_fold *fold = &launch->work->fold;
    const int64_t pack =
        gs_smaller(gs_segment_pack(launch, false), gs_pow2_floor(MAX_ROW_BYTES / fold->acc_size));
    int64_t row_bytes = pack * fold->job.operands[GS_SEGMENT_SRC].size;
    if (launch->product)
        row_bytes += launch->product->columns.size + fold->job.operands[GS_SEGMENT_FACTORS].size;
    const int64_t unroll =
        gs_smaller(gs_pow2_floor(tuning->segment_wide_bytes / row_bytes), MAX_UNROLL);
    const int64_t x = gs_clamp(gs_pow2_ceil(launch->arrays.width / pack), 2, GS_WARP);
    const int64_t thread_bytes = 2 * gs_segment_tail_bytes(launch, pack); /* a head and a tail */
    int64_t threads = gs_smaller(tuning->segment_wide_threads, x * GS_WARP);
    threads = gs_smaller(threads, gs_pow2_floor(GS_MAX_STATIC_SHARED / thread_bytes));
    gs_launcher_define(&launch->launcher, "X", x);
    gs_launcher_define(&launch->launcher, "PACK", pack);
    gs_launcher_define(&launch->launcher, "UNROLL", unroll);
    const uintptr_t entries =
        (uintptr_t)launch->arrays.columns.data | (uintptr_t)launch->arrays.factors;
    gs_launcher_define(&launch->launcher, "ALIGNED_ENTRIES",
                       launch->product && entries % GS_MAX_ACCESS == 0);
    gs_launcher_define(&launch->launcher, "ENTRIES_AHEAD", tuning->sparse_entries_ahead);
    const division d = {.threads = threads,
                        .x = x,
                        .y = threads / x,
                        .columns = pack,
                        .least = tuning->segment_wide_least,
                        .most = unroll * GS_SEGMENT_ROUNDS * GS_SEGMENT_ROUNDS,
                        .blocks =
                            tuning->segment_wide_blocks * tuning->segment_wide_threads / threads,
                        .waves = tuning->segment_wide_waves};
    return add_launches(launch, "segment_reduce_wide", &d);
}

gs_status gs_cuda_reduce_segments(gs_call *call, const gs_segment_fold *work,
                                  const gs_sparse_product *product) {
    gs_segment_launch launch;
    GS_TRY(gs_segment_launch_start(&launch, call, work, product));
    const bool by_columns =
        gs_segment_is_transposed(work) && work->segments.length >= LEAST_COLUMN_ROWS;
    if (by_columns || gs_segment_is_narrow(&launch))
        return add_narrow(&launch, by_columns);
    return add_wide(&launch);
}
