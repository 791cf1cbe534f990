/* What the planners of folds of segments share; see segment.h. */
#include "cuda/segment.h"

static const gs_operand *operand_of(const gs_segment_launch *launch, int number) {
    return &launch->work->fold.job.operands[number];
}

static gs_strided_rows rows_of(const gs_operand *operand) {
    return (gs_strided_rows){.data = operand->data,
                             .row_stride = operand->strides[GS_SEGMENT_ROWS],
                             .column_stride = operand->strides[GS_SEGMENT_COLUMNS]};
}

/* Returns how many bytes from its start a matrix's elements may lie. */
static int64_t reach_of(gs_strided_rows matrix, int64_t rows, int64_t width) {
    return gs_magnitude(matrix.row_stride) * (rows - 1) +
           gs_magnitude(matrix.column_stride) * (width - 1);
}

gs_status gs_segment_launch_start(gs_segment_launch *launch, gs_call *call,
                                  const gs_segment_fold *work, const gs_sparse_product *product) {
    const gs_segments *segments = &work->segments;
    gs_segment_arrays *arrays = &launch->arrays;
    *launch = (gs_segment_launch){.job = work->fold.job, .work = work, .product = product};
    launch->job.ndim = 0;
    *arrays = (gs_segment_arrays){.dst = rows_of(operand_of(launch, GS_SEGMENT_DST)),
                                  .src = rows_of(operand_of(launch, GS_SEGMENT_SRC)),
                                  .width = gs_segment_width(work),
                                  .segments = *segments,
                                  .source_rows = segments->length};
    if (product) {
        arrays->columns = product->columns;
        arrays->factors = operand_of(launch, GS_SEGMENT_FACTORS)->data;
        arrays->source_rows = product->source_rows;
        arrays->last_column = gs_clamp(product->source_rows - 1, 0,
                                       product->columns.size == 4 ? INT32_MAX : INT64_MAX);
    }
    /* Even a bad column reads some row, so an empty source gets one, which has one pack. */
    if (product && !product->source_rows) {
        arrays->src = (gs_strided_rows){0};
        GS_TRY(gs_cuda_zeroed_scratch(call, GS_MAX_ACCESS, &arrays->src.data));
    }
    launch->launcher.call = call;
    return gs_segment_launch_restart(launch);
}

gs_status gs_segment_launch_restart(gs_segment_launch *launch) {
    const gs_segment_fold *work = launch->work;
    const gs_segments *segments = &work->segments;
    const gs_segment_arrays *arrays = &launch->arrays;
    gs_launcher *launcher = &launch->launcher;
    GS_TRY(gs_launcher_start(launcher, launcher->call, &launch->job));
    const int64_t results = work->fold.is_scan ? segments->length : segments->count;
    launcher->reach = gs_larger(reach_of(arrays->dst, results, arrays->width),
                                reach_of(arrays->src, arrays->source_rows, arrays->width));
    launcher->reach = gs_larger(launcher->reach, segments->length + segments->count);
    gs_launcher_define(launcher, "COLUMN_SIZE", arrays->columns.size);
    gs_launcher_define(launcher, "PACKED_SOURCE",
                       launch->product &&
                           arrays->src.row_stride == operand_of(launch, GS_SEGMENT_SRC)->size);
    gs_launcher_define(launcher, "EVICT_FIRST", launcher->tuning.segment_evict_first);
    return GS_OK;
}

bool gs_segment_is_narrow(const gs_segment_launch *launch) {
    const int64_t size = gs_larger(launch->work->fold.acc_size, GS_REGISTER_BYTES);
    return launch->arrays.width == 1 ||
           launch->arrays.width * size <= launch->launcher.tuning.segment_narrow_row;
}

/* Halves `pack` until packs of elements of `size` bytes are aligned at each address that has only
 * these bits. */
static int64_t align_pack(int64_t pack, int64_t size, uint64_t bits) {
    if (size != gs_pow2_floor(size))
        return 1;
    while (pack > 1 && bits % (uint64_t)gs_smaller(pack * size, GS_MAX_ACCESS))
        pack /= 2;
    return pack;
}

/* Returns the longest pack, up to `pack`, that suits an operand. `down` is as in gs_segment_pack.
 */
static int64_t fit_pack(const gs_segment_launch *launch, int number, int64_t pack, bool down) {
    const gs_operand *operand = operand_of(launch, number);
    const gs_strided_rows matrix = rows_of(operand);
    uint64_t bits = (uintptr_t)matrix.data;
    if (!down && matrix.column_stride != operand->size)
        return 1;
    if (!down)
        bits |= (uint64_t)matrix.row_stride;
    else if (launch->arrays.width > 1 && matrix.row_stride == operand->size)
        bits |= (uint64_t)matrix.column_stride;
    return align_pack(gs_smaller(pack, gs_pow2_floor(GS_MAX_ACCESS / operand->size)), operand->size,
                      bits);
}

int64_t gs_segment_pack(const gs_segment_launch *launch, bool down) {
    const gs_segment_arrays *arrays = &launch->arrays;
    int64_t pack = GS_MAX_ACCESS;
    if (launch->product && down) {
        const int64_t size = operand_of(launch, GS_SEGMENT_FACTORS)->size;
        pack = GS_MAX_ACCESS / gs_larger(size, arrays->columns.size);
        pack = align_pack(pack, arrays->columns.size, (uintptr_t)arrays->columns.data);
        return align_pack(pack, size, (uintptr_t)arrays->factors);
    }
    if (!down)
        pack = gs_smaller(pack, gs_lowest_bit((uint64_t)arrays->width));
    if (launch->work->fold.job.is_costly)
        pack = gs_smaller(pack, GS_COSTLY_PACK);
    pack = fit_pack(launch, GS_SEGMENT_SRC, pack, down);
    /* A reduction of narrow rows stores its results one by one. */
    return launch->work->fold.is_scan || !down ? fit_pack(launch, GS_SEGMENT_DST, pack, down)
                                               : pack;
}

/* Whether `columns` neighbouring columns of an operand, in C order, have no gaps. */
static bool is_packed(const gs_segment_launch *launch, int number, int64_t columns) {
    const gs_operand *operand = operand_of(launch, number);
    return operand->strides[GS_SEGMENT_ROWS] == columns * operand->size &&
           (columns == 1 || operand->strides[GS_SEGMENT_COLUMNS] == operand->size);
}

gs_segment_tile gs_segment_warp_tile(const gs_segment_launch *launch, bool by_columns,
                                     int64_t bytes) {
    const gs_fold *fold = &launch->work->fold;
    gs_segment_tile tile = {.columns = by_columns ? 1 : launch->arrays.width, .team_warps = 1};
    /* A run passes through registers, first as the source's elements and then as accumulators. */
    int64_t size = gs_larger(fold->acc_size, GS_REGISTER_BYTES);
    size = gs_larger(size, operand_of(launch, GS_SEGMENT_SRC)->size);
    if (launch->product)
        size += launch->product->columns.size;
    tile.run = gs_smaller(gs_pow2_floor(bytes / (tile.columns * size)), GS_MAX_RUN);
    if (launch->product)
        tile.down = tile.columns == 1;
    else
        tile.down = is_packed(launch, GS_SEGMENT_SRC, tile.columns) &&
                    (!fold->is_scan || is_packed(launch, GS_SEGMENT_DST, tile.columns));
    tile.pack = tile.down ? gs_smaller(gs_segment_pack(launch, true), tile.run) : 1;
    return tile;
}

static int64_t run_bytes(const gs_segment_launch *launch, const gs_segment_tile *tile) {
    return tile->run * tile->columns * launch->work->fold.acc_size;
}

static int64_t unit_of(const gs_segment_launch *launch, const gs_segment_tile *tile) {
    return gs_lowest_bit((uint64_t)run_bytes(launch, tile) | GS_MAX_ACCESS);
}

static int64_t pitch_of(const gs_segment_launch *launch, const gs_segment_tile *tile) {
    return run_bytes(launch, tile) | unit_of(launch, tile);
}

int64_t gs_segment_tile_bytes(const gs_segment_launch *launch, const gs_segment_tile *tile) {
    return GS_WARP * pitch_of(launch, tile) + unit_of(launch, tile);
}

void gs_segment_define_tile(gs_segment_launch *launch, const gs_segment_tile *tile) {
    gs_launcher *launcher = &launch->launcher;
    gs_launcher_define(launcher, "RUN", tile->run);
    gs_launcher_define(launcher, "COLUMNS", tile->columns);
    gs_launcher_define(launcher, "TEAM_WARPS", tile->team_warps);
    gs_launcher_define(launcher, "PACK", tile->pack);
    gs_launcher_define(launcher, "DOWN", tile->down);
    gs_launcher_define(launcher, "FINDS_PLACE", gs_op_finds_place(launch->work->fold.op));
    gs_launcher_define(launcher, "UNIT", unit_of(launch, tile));
    gs_launcher_define(launcher, "PITCH", pitch_of(launch, tile));
}

int64_t gs_segment_tail_bytes(const gs_segment_launch *launch, int64_t columns) {
    const gs_fold *fold = &launch->work->fold;
    const int64_t alignment = gs_larger(fold->acc_alignment, GS_REGISTER_BYTES);
    return gs_round_up(columns * fold->acc_size, alignment) + alignment;
}

int64_t gs_segment_resident(const gs_segment_launch *launch, int64_t columns, int64_t threads,
                            int64_t wanted) {
    enum { SMALL_ROW_BYTES = 16, MOST_BLOCKS = 16 };
    const gs_fold *fold = &launch->work->fold;
    if (fold->op == GS_OP_CUSTOM && fold->acc_size > SMALL_ROW_BYTES)
        return 1;
    /* The look-back holds a node of each level, at twice a row's size, and would spill. */
    if (fold->op == GS_OP_CUSTOM || columns * fold->acc_size >= SMALL_ROW_BYTES)
        wanted = gs_ceil_div(wanted, 2);
    return gs_clamp(wanted, 1,
                    gs_smaller(gs_launcher_most_threads(&launch->launcher) / threads, MOST_BLOCKS));
}

gs_look_back gs_segment_grid_set(gs_segment_launch *launch, int64_t tiles, int64_t x,
                                 int64_t columns) {
    const int64_t groups = gs_ceil_div(launch->arrays.width, x * columns);
    /* One group always looks back, so that one compiled kernel serves every length. */
    const gs_look_back look_back = {.trees = groups * x,
                                    .tiles = tiles > 1 || groups == 1 ? tiles : 0,
                                    .total_bytes = gs_segment_tail_bytes(launch, columns)};
    launch->grid =
        (gs_segment_grid){.groups = (uint32_t)groups,
                          .tiles = (uint32_t)tiles,
                          .nodes_per_tree = (uint64_t)gs_look_back_nodes(look_back.tiles)};
    gs_launcher_define(&launch->launcher, "TAIL_BYTES", look_back.total_bytes);
    return look_back;
}

gs_status gs_cuda_fold_segments(gs_call *call, const gs_segment_fold *work) {
    if (!gs_segment_has_results(work))
        return gs_cuda_mark_offsets(call, &work->segments, (gs_heads){0});
    return work->fold.is_scan ? gs_cuda_scan_segments(call, work)
                              : gs_cuda_reduce_segments(call, work, NULL);
}

gs_status gs_cuda_multiply_sparse(gs_call *call, const gs_sparse_product *product) {
    return gs_cuda_reduce_segments(call, &product->sums, product);
}
