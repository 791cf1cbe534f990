/* Plans the kernels that write each element of an array once: kernels/device/map.cu,
 * transpose.cu, map_turned.cu and random.cu. */
#include "base/integer.h"
#include "core/turned.h"
#include "cuda/launch.h"

enum {
    MAX_BLOCKS = 1 << 24, /* past this, blocks loop over several tiles */
    /* The same for a kernel whose blocks do so little that starting them would be most of the
     * time. */
    MAX_LIGHT_BLOCKS = 1 << 15,
    MAX_UNROLL = 8,
    LEAST_CACHE_BYTES = 1 << 20
};

/* Returns how many times the job reads through a broadcast input that is too long to stay in L2
 * in between, or 1 if it has no such input. */
static int64_t count_stripes(const gs_job *job, int64_t cache_bytes) {
    for (int d = job->ndim - 2; d >= 0; d--) {
        for (const gs_operand *each = job->operands; each < job->operands + job->operand_count;
             each++) {
            int64_t bytes = each->size;
            for (int inner = d + 1; inner < job->ndim; inner++)
                bytes *= each->strides[inner] ? job->shape[inner] : 1;
            if (each->role == GS_READ && each->strides[d] == 0 && bytes > cache_bytes / 8)
                return gs_job_count(job, 0, d + 1);
        }
    }
    return 1;
}

/* Cuts a matrix into tiles of about `tile` elements, and defines their GS_HEIGHT and GS_WIDTH. Its
 * rows are numbered by the dimensions from `first_row` to `first_col`, and its columns by the rest.
 * Adds the scalars and the tiling as parameters, and sets `*elements` to those of a tile. Returns
 * the number of tiles in all matrices. */
static int64_t cut_tiles(gs_launcher *launcher, int first_row, int first_col, int64_t tile,
                         int64_t *elements) {
    const gs_job *job = launcher->job;
    int64_t rows = gs_job_count(job, first_row, first_col);
    int64_t cols = gs_job_count(job, first_col, job->ndim);

    /* A matrix with few rows gets wider tiles, and one with few columns gets taller ones. */
    int64_t width = gs_pow2_floor(launcher->tuning.transpose_cols);
    width = gs_smaller(gs_larger(width, tile / gs_pow2_ceil(rows)), gs_pow2_ceil(cols));
    int64_t height = gs_clamp(tile / gs_larger(width, 1), 1, gs_pow2_ceil(rows));
    int64_t down = gs_ceil_div(rows, height);
    int64_t across = gs_ceil_div(cols, width);
    const gs_transpose_tiling tiling = {.rows = (uint64_t)rows,
                                        .cols = (uint64_t)cols,
                                        .down = (uint64_t)down,
                                        .across = (uint64_t)across};
    gs_launcher_define(launcher, "HEIGHT", height);
    gs_launcher_define(launcher, "WIDTH", width);
    gs_launcher_pass_scalars(launcher);
    GS_PASS_COPY(launcher, tiling);
    *elements = height * width;
    return gs_job_count(job, 0, first_row) * down * across;
}

/* Returns how many elements of a transpose's operand move in one access, along dimension `fast`. */
static int transposed_pack(const gs_job *job, const gs_operand *operand, int fast, int most) {
    int pack = operand->strides[fast] == operand->size ? most : 1;
    while (pack > 1 && (job->shape[fast] % pack ||
                        gs_pack_alignment(job, operand, fast, pack) != pack * operand->size))
        pack /= 2;
    return pack;
}

/* `first_row` and `first_col` divide the dimensions as transpose.cu describes. */
static gs_status add_transpose(gs_call *call, const gs_job *job, int first_row, int first_col) {
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, job));
    const gs_tuning *tuning = &launcher.tuning;
    const gs_operand *dst = &job->operands[0];
    const gs_operand *src = &job->operands[1];
    /* Whole words keep up with memory one at a time. */
    const int most =
        gs_smaller(dst->size, src->size) < GS_REGISTER_BYTES ? tuning->transpose_pack : 1;
    const int load_pack = transposed_pack(job, src, first_col - 1, most);
    const int store_pack = transposed_pack(job, dst, job->ndim - 1, most);
    /* An element takes room in shared memory, and at least its share of a register. */
    const int64_t size = gs_larger(gs_larger(dst->size, src->size), GS_REGISTER_BYTES / load_pack);
    int64_t tile = gs_pow2_floor(tuning->transpose_bytes / size);
    int64_t threads = tuning->transpose_threads;
    const int64_t least_tiles =
        (int64_t)tuning->transpose_least_tiles * gs_launcher_device(&launcher)->processors;
    if (gs_job_count(job, 0, job->ndim) < least_tiles * tile) {
        tile = gs_larger(tile / 4, GS_WARP);
        threads = gs_larger(threads / 2, GS_WARP);
        launcher.tuning.transpose_cols /= 2;
    }
    gs_launcher_define(&launcher, "LOAD_PACK", load_pack);
    gs_launcher_define(&launcher, "STORE_PACK", store_pack);
    gs_launcher_define(&launcher, "FIRST_ROW", first_row);
    gs_launcher_define(&launcher, "FIRST_COL", first_col);
    int64_t blocks = cut_tiles(&launcher, first_row, first_col, tile, &tile);
    return gs_launcher_finish(&launcher, "transpose", "", blocks,
                              (int)gs_smaller(threads, tile / gs_larger(load_pack, store_pack)));
}

/* Returns the elements in a tile of map_turned.cu, or 0 if that kernel does not suit the job. */
static int64_t turned_tile(const gs_job *job, int row, const gs_tuning *tuning) {
    enum { MOST_POINT_BYTES = 64, LEAST_MATRIX = 512, MOST_ITEMS = 8 };
    if (row < 0 || !tuning->turned_bytes || gs_job_count(job, row, job->ndim) < LEAST_MATRIX)
        return 0;
    int64_t bytes = 0;
    for (int k = 0; k < job->operand_count; k++)
        if (job->operands[k].role & GS_READ)
            bytes += gs_larger(job->operands[k].size, GS_REGISTER_BYTES);
    if (bytes == 0 || bytes > MOST_POINT_BYTES)
        return 0;
    return gs_pow2_floor(
        gs_smaller(tuning->turned_bytes / bytes, MOST_ITEMS * tuning->map_threads));
}

static gs_status add_turned(gs_launcher *launcher, int row, int64_t tile) {
    const gs_job *job = launcher->job;
    gs_operand operands[GS_MAX_OPERANDS];
    gs_job unloaded = *job;
    unloaded.operands = operands;
    for (int k = 0; k < job->operand_count; k++) {
        operands[k] = job->operands[k];
        if (gs_is_turned(job, &operands[k], row))
            operands[k].role = 0;
    }
    launcher->job = &unloaded;
    gs_launcher_operands(launcher, job->ndim - 1, 1, false);
    launcher->job = job;
    gs_launcher_define(launcher, "ROW", row);
    /* A warp should read down one column, or it would have bank conflicts. */
    launcher->tuning.transpose_cols =
        (int)gs_clamp(tile / GS_WARP, 1, launcher->tuning.transpose_cols);
    int64_t blocks = cut_tiles(launcher, row, row + 1, tile, &tile);
    return gs_launcher_finish(launcher, "map_turned", "", blocks,
                              (int)gs_smaller(launcher->tuning.map_threads, tile));
}

gs_status gs_cuda_map(gs_call *call, const gs_job *job) {
    gs_job split;
    gs_operand operands[2];
    int first_row, first_col;
    if (gs_job_transposes(job, &split, operands, &first_row, &first_col))
        return add_transpose(call, &split, first_row, first_col);
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, job));
    int row = gs_turned_dimension(job);
    int64_t tile = turned_tile(job, row, &launcher.tuning);
    if (tile)
        return add_turned(&launcher, row, tile);
    int fast = job->ndim - 1;
    int threads = launcher.tuning.map_threads;
    int pack = gs_pack_width(job, 0, fast, job->is_costly ? GS_COSTLY_PACK : GS_MAX_ACCESS,
                             job->ndim == 1);
    int64_t bytes = gs_larger(gs_pack_bytes(job, fast, pack, GS_READ),
                              gs_pack_bytes(job, fast, pack, GS_WRITE));
    int64_t unroll =
        bytes && !job->is_costly ? gs_pow2_floor(launcher.tuning.map_bytes / bytes) : 1;
    unroll = gs_smaller(unroll, MAX_UNROLL);
    int64_t count = gs_job_count(job, 0, job->ndim);
    /* A job that does not fill the device starts sooner with more threads and less code. */
    if (count <=
        (int64_t)gs_launcher_device(&launcher)->processors * launcher.tuning.map_least_packs * pack)
        unroll = 1;
    int64_t cache_bytes =
        gs_larger((int64_t)call->stream->device->info.cache_bytes, LEAST_CACHE_BYTES);
    int64_t stripes = count_stripes(job, cache_bytes);
    int64_t stripe_tiles = gs_ceil_div(count, stripes * unroll * threads * pack);
    int64_t blocks = stripes * stripe_tiles;
    const gs_map_tiling tiling = {.count = (uint64_t)count,
                                  .stripes = (uint64_t)stripes,
                                  .stripe_tiles = (uint64_t)stripe_tiles};

    gs_launcher_operands(&launcher, fast, pack, false);
    gs_launcher_define(&launcher, "UNROLL", unroll);
    gs_launcher_define(&launcher, "STRIPED", stripes > 1);
    gs_launcher_pass_scalars(&launcher);
    GS_PASS_COPY(&launcher, tiling);
    return gs_launcher_finish(&launcher, "map", "",
                              gs_smaller(blocks, bytes ? MAX_BLOCKS : MAX_LIGHT_BLOCKS), threads);
}

gs_status gs_cuda_random(gs_call *call, const gs_random *random) {
    const gs_job *job = &random->job;
    const gs_operand *dst = &job->operands[0];
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, job));
    int per_block = gs_random_per_block(random);
    int threads = launcher.tuning.map_threads;
    int64_t count = gs_job_count(job, 0, job->ndim);
    bool is_packed = job->ndim == 1 && dst->strides[0] == dst->size;

    gs_launcher_define(&launcher, "DRAW", random->draw);
    bool has_shortcut = launcher.tuning.normal_shortcut && random->draw == GS_DRAW_NORMAL32;
    gs_launcher_define(&launcher, "SHORTCUT", has_shortcut ? 1 + (random->sequence.scale == 1) : 0);
    gs_launcher_define(&launcher, "PER_BLOCK", per_block);
    gs_launcher_define(&launcher, "ALIGNMENT",
                       is_packed ? gs_pack_alignment(job, dst, 0, per_block) : 0);
    gs_launcher_pass_in_place(&launcher, &random->sequence, sizeof random->sequence);
    GS_PASS_COPY(&launcher, count);

    /* The array may begin and end in the middle of a block of the sequence, so two more are
     * allowed for. */
    int64_t blocks = gs_ceil_div(count / per_block + 2, threads);
    int64_t most =
        (int64_t)launcher.tuning.random_blocks * gs_launcher_device(&launcher)->processors;
    return gs_launcher_finish(&launcher, "random", "", gs_smaller(blocks, most), threads);
}
