/* Plans kernels/device/reduce.cu, scan.cu and scan_narrow.cu; kernels/block/layout.cuh explains the
 * layout. */
#include "base/integer.h"
#include "cuda/launch.h"

enum {
    MAX_ROW_BYTES = 64,          /* of the accumulators for one pack's results */
    MAX_SHARED_BYTES = 32 << 10, /* of the warps' totals */
    MAX_UNROLL = 16,
    FULL_BLOCK = 1024,
    ONE_BLOCK_BYTES = 256 << 10 /* a full block reads this much in less time than a launch takes */
};

/* layout.cuh's gs_extent. */
typedef struct extent {
    int64_t results, length, groups, chunks;
} extent;

typedef struct layout {
    const gs_fold *fold;
    extent extent;
    int fast, pack;
    int64_t width, depth; /* a pack's results, and its values for each */
    int64_t threads, x, y, unroll;
} layout;

static layout choose_pack(const gs_fold *fold) {
    const gs_job *job = &fold->job;
    layout l = {fold, {gs_job_count(job, 0, fold->kept), gs_job_count(job, fold->kept, job->ndim)}};
    l.fast = fold->across ? fold->kept - 1 : job->ndim - 1;
    int most = job->is_costly ? 4 : GS_MAX_ACCESS;
    if (fold->across || fold->is_scan)
        most = (int)gs_smaller(most, MAX_ROW_BYTES / fold->acc_size);
    /* A reduction stores little, so its results need only be neighbours, not aligned. */
    if (fold->across && job->operands[0].strides[l.fast] != job->operands[0].size)
        most = 1;
    l.pack = gs_pack_width(job, !fold->is_scan, l.fast, most, l.fast == fold->kept);
    l.width = fold->across ? l.pack : 1;
    l.depth = fold->across ? 1 : l.pack;
    return l;
}

static int64_t row_bytes(const layout *l) {
    return l->width * l->fold->acc_size;
}

static int64_t tile_length(const layout *l) {
    return l->y * l->unroll * l->depth;
}

static int64_t count_groups(const layout *l, int64_t y) {
    return gs_ceil_div(l->extent.results * y, l->threads * l->width);
}

/* The fewest lanes of a team that still read whole cache lines together. */
static int64_t least_team(const layout *l, const gs_tuning *tuning) {
    return gs_pow2_floor(tuning->segment_lanes / l->x);
}

/* Gives a team as many threads as its length has work for. A single result always gets the whole
 * block, so that one compiled kernel serves every length. */
static void choose_team(layout *l, const gs_tuning *tuning, int64_t most_x, int64_t most_unroll) {
    const gs_fold *fold = l->fold;
    most_x =
        gs_smaller(most_x, gs_pow2_floor(MAX_SHARED_BYTES / (l->threads / GS_WARP * row_bytes(l))));
    l->x = fold->across ? gs_smaller(gs_pow2_ceil(fold->job.shape[l->fast] / l->pack), most_x) : 1;
    int64_t packs = l->extent.results == 1 ? INT32_MAX : gs_ceil_div(l->extent.length, l->depth);
    packs = gs_pow2_ceil(packs);
    most_unroll = gs_pow2_floor(gs_smaller(most_unroll, fold->job.is_costly ? 2 : MAX_UNROLL));
    l->unroll = gs_clamp(packs / least_team(l, tuning), 1, most_unroll);
    l->y = gs_clamp(packs / l->unroll, 1, l->threads / l->x);
}

static void describe(gs_launcher *launcher, const layout *l, bool lifted) {
    const gs_fold *fold = l->fold;
    int result_pack = fold->is_scan ? l->pack : (int)l->width;
    gs_launcher_operands(launcher, l->fast, l->pack, true);
    gs_launcher_define(launcher, "KEPT", fold->kept);
    gs_launcher_define(launcher, "ACROSS", fold->across);
    gs_launcher_define(launcher, "X", l->x);
    gs_launcher_define(launcher, "Y", l->y);
    gs_launcher_define(launcher, "UNROLL", l->unroll);
    gs_launcher_define(launcher, "LIFTED", lifted);
    gs_launcher_define(
        launcher, "RESULT_ALIGNMENT",
        gs_pack_alignment(launcher->job, &launcher->job->operands[0], l->fast, result_pack));
    gs_launcher_pass_scalars(launcher);
    gs_launcher_pass(launcher, &l->extent, sizeof l->extent);
}

/* Returns the rounds in a chunk. */
static int64_t choose_chunks(layout *l, const gs_tuning *tuning, int64_t read_bytes) {
    const gs_fold *fold = l->fold;
    int64_t pack_bytes = gs_larger(read_bytes, (int64_t)l->pack * fold->acc_size / 4);
    int64_t value_bytes = gs_larger(read_bytes / l->pack, 1);
    bool one_block = l->extent.results == 1 && !fold->job.is_costly && fold->acc_size <= 16 &&
                     l->extent.length <= ONE_BLOCK_BYTES / value_bytes;
    l->threads = one_block ? FULL_BLOCK : tuning->reduce_threads;
    choose_team(l, tuning, GS_WARP,
                (one_block ? 64 : tuning->reduce_bytes) / gs_larger(pack_bytes, 4));
    /* A row within one sector is one thread's work; L1 serves its other loads. */
    if (!fold->across && l->extent.results > 1 &&
        l->extent.length * value_bytes <= GS_SECTOR_BYTES) {
        l->unroll = gs_pow2_ceil(gs_smaller(gs_ceil_div(l->extent.length, l->depth), 8));
        l->y = 1;
    }
    /* With results to spare, smaller teams that loop have less to exchange. */
    while (l->y > least_team(l, tuning) && count_groups(l, l->y / 2) >= tuning->reduce_blocks &&
           l->extent.length <= tile_length(l) / 2 * tuning->reduce_team_rounds)
        l->y /= 2;
    l->extent.groups = count_groups(l, l->y);

    int64_t tiles = gs_ceil_div(l->extent.length, tile_length(l));
    int64_t rounds =
        gs_smaller(tiles * l->extent.groups / tuning->reduce_blocks, tuning->reduce_rounds);
    /* Partials stay under 1% of the input. */
    rounds = gs_larger(rounds, gs_ceil_div(128 * fold->acc_size, value_bytes * tile_length(l)));
    if (one_block || tiles <= gs_larger(2 * rounds, 4))
        rounds = tiles;
    l->extent.chunks = gs_ceil_div(tiles, rounds);
    return gs_ceil_div(tiles, l->extent.chunks);
}

static const char copy_element[] =
    "typedef gs_op_acc gs_t0, gs_t1;\ntypedef char gs_scalars;\n"
    "GS_FN void gs_element(const gs_scalars *, gs_t0 *out, const gs_t1 *in) { *out = *in; }\n";

/* Sets up two passes where `first` was one: it stores partials, and `second` folds them. */
static gs_status split(gs_call *call, gs_fold *first, gs_fold *second, bool lifted, int64_t chunks,
                       int64_t *chunk_stride) {
    const gs_job *job = &first->job;
    int kept = first->kept;
    gs_operand *operands =
        gs_arena_alloc(&call->arena, (size_t)(2 + job->operand_count) * sizeof *operands);
    if (!operands)
        return gs_fail_memory();
    gs_operand partials = {NULL, 0, first->acc_size, first->acc_alignment, GS_READ, {0}};
    int64_t bytes = first->acc_size * (first->across ? 1 : chunks);
    for (int d = kept - 1; d >= 0; d--) {
        partials.strides[d] = job->shape[d] > 1 ? bytes : 0;
        bytes *= job->shape[d];
    }
    *chunk_stride = first->across ? bytes : first->acc_size;
    GS_TRY(gs_call_scratch(call, first->across ? bytes * chunks : bytes, &partials.data));

    *second = *first;
    second->job.ndim = kept + 1;
    second->job.shape[kept] = chunks;
    second->job.operand_count = 2;
    second->job.operands = operands;
    second->job.is_costly = false;
    second->job.element = "";
    second->job.closing =
        lifted ? job->closing : gs_format(&call->arena, "%s%s", job->closing, copy_element);
    operands[0] = job->operands[0];
    operands[1] = partials;
    operands[1].strides[kept] = *chunk_stride;

    first->job.operands =
        memcpy(operands + 2, job->operands, (size_t)job->operand_count * sizeof *operands);
    first->job.operands[0] = partials;
    return GS_OK;
}

static gs_status add_pass(gs_call *call, gs_fold fold, bool lifted) {
    gs_launcher launcher;
    gs_fold next;
    GS_TRY(gs_launcher_start(&launcher, call, &fold.job));
    layout l = choose_pack(&fold);
    int64_t chunking[2] = {
        choose_chunks(&l, &launcher.tuning, gs_pack_bytes(&fold.job, l.fast, l.pack, GS_READ)), 0};
    bool is_partial = l.extent.chunks > 1;
    if (is_partial)
        GS_TRY(split(call, &fold, &next, lifted, l.extent.chunks, &chunking[1]));
    describe(&launcher, &l, lifted);
    gs_launcher_define(&launcher, "COMMUTATIVE", fold.commutative);
    gs_launcher_define(&launcher, "PARTIAL", is_partial);
    gs_launcher_pass(&launcher, chunking, sizeof chunking);
    GS_TRY(gs_launcher_finish(&launcher, "reduce", fold.operator_text,
                              l.extent.groups * l.extent.chunks, (int)l.threads));
    return is_partial ? add_pass(call, next, true) : GS_OK;
}

gs_status gs_cuda_reduce(gs_call *call, const gs_fold *fold) {
    return add_pass(call, *fold, false);
}

/* Adds the zeroed trees of lookback.cuh, if a team has more than one tile. */
static gs_status add_nodes(gs_launcher *launcher, const layout *l) {
    int64_t trees = gs_smaller(l->x, l->threads / GS_WARP);
    int64_t per_tree;
    GS_TRY(gs_launcher_pass_nodes(launcher, l->extent.chunks > 1 ? l->extent.chunks : 0,
                                  l->extent.groups * trees, row_bytes(l) * l->x / trees,
                                  launcher->tuning.scan_tickets, &per_tree));
    gs_launcher_pass(launcher, &per_tree, sizeof per_tree);
    return GS_OK;
}

/* Whether the fold is a packed matrix whose rows are short, and allow only narrow accesses. */
static bool is_narrow(const layout *l) {
    enum { LEAST_ELEMENTS = 4096, ROW_BYTES = 160, CARRY_BYTES = 32, MAX_ACC_BYTES = 8 };
    const gs_fold *fold = l->fold;
    const gs_job *job = &fold->job;
    int64_t size = gs_larger(fold->acc_size, 4);
    int64_t columns = job->shape[l->fast];
    if (job->ndim != 2 || columns < 2 || job->is_costly || size > MAX_ACC_BYTES ||
        gs_job_count(job, 0, 2) < LEAST_ELEMENTS ||
        columns * size > (fold->across ? CARRY_BYTES : ROW_BYTES) ||
        l->pack * size >= (fold->across ? GS_MAX_ACCESS : GS_MAX_ACCESS / 2))
        return false;
    for (const gs_operand *each = job->operands; each < job->operands + job->operand_count; each++)
        if (each->strides[1 - l->fast] != columns * each->strides[l->fast])
            return false;
    return true;
}

static gs_status add_narrow_scan(gs_call *call, const layout *l) {
    const gs_fold *fold = l->fold;
    int64_t columns = fold->job.shape[l->fast];
    int64_t count = gs_job_count(&fold->job, 0, 2);
    int64_t nodes;
    gs_operand operands[GS_MAX_OPERANDS];
    gs_job flat = fold->job;
    flat.ndim = 1;
    flat.shape[0] = count;
    flat.operands = operands;
    for (int k = 0; k < flat.operand_count; k++) {
        operands[k] = fold->job.operands[k];
        operands[k].strides[0] = operands[k].strides[l->fast];
    }
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, &flat));
    const gs_tuning *tuning = &launcher.tuning;
    int64_t bytes = gs_larger(gs_pack_bytes(&flat, 0, 1, GS_READ), 1);
    int64_t run =
        gs_larger(tuning->narrow_bytes / gs_larger(fold->acc_size, 4) / columns, 1) * columns;
    int64_t tile = tuning->narrow_threads * run;
    int64_t tiles = gs_ceil_div(count, tile);
    gs_launcher_operands(&launcher, 0, 1, true);
    gs_launcher_define(&launcher, "UNROLL", run / 2);
    gs_launcher_define(&launcher, "RUN", run);
    gs_launcher_define(&launcher, "COLUMNS", columns);
    gs_launcher_define(&launcher, "DOWN", fold->across);
    gs_launcher_define(&launcher, "EXCLUSIVE", fold->exclusive);
    gs_launcher_define(&launcher, "BLOCKS",
                       gs_larger(tuning->narrow_blocks / gs_ceil_div(bytes, 4), 1));
    gs_launcher_prefetch(&launcher, fold->across ? tuning->narrow_ahead_kib : 0, tile, bytes);
    gs_launcher_pass_scalars(&launcher);
    gs_launcher_pass(&launcher, &count, sizeof count);
    GS_TRY(gs_launcher_pass_nodes(&launcher, fold->across ? tiles : 0, 1, columns * fold->acc_size,
                                  tuning->narrow_tickets, &nodes));
    return gs_launcher_finish(&launcher, "scan_narrow", fold->operator_text, tiles,
                              tuning->narrow_threads);
}

gs_status gs_cuda_scan(gs_call *call, const gs_fold *fold) {
    layout l = choose_pack(fold);
    if (is_narrow(&l))
        return add_narrow_scan(call, &l);
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, &fold->job));
    const gs_tuning *tuning = &launcher.tuning;
    int64_t acc_bytes = (int64_t)l.pack * fold->acc_size;
    int64_t pack_bytes = gs_larger(gs_larger(acc_bytes, (int64_t)l.pack * 4),
                                   gs_pack_bytes(&fold->job, l.fast, l.pack, GS_READ));
    l.threads = tuning->scan_threads;
    choose_team(&l, tuning, GS_WARP, tuning->scan_bytes / pack_bytes);
    /* A warp looks back for one x, or for several where packs are narrow and columns are many. */
    int64_t teams =
        fold->job.shape[l.fast] >= 8 * GS_WARP ? gs_pow2_floor(GS_MAX_ACCESS / row_bytes(&l)) : 1;
    if (tile_length(&l) < l.extent.length)
        choose_team(&l, tuning, gs_smaller(l.threads / GS_WARP * teams, GS_WARP),
                    tuning->scan_bytes / pack_bytes);
    bool parks = tuning->scan_parked && !fold->job.is_costly && tile_length(&l) < l.extent.length &&
                 l.threads * l.unroll * acc_bytes <= MAX_SHARED_BYTES;
    l.extent.groups = count_groups(&l, l.y);
    l.extent.chunks = gs_ceil_div(l.extent.length, tile_length(&l) * (1 + parks));
    int64_t resident = fold->job.is_costly || row_bytes(&l) > 16 ? 1
                       : row_bytes(&l) > 8                       ? 2
                                                                 : tuning->scan_blocks;

    describe(&launcher, &l, false);
    GS_TRY(add_nodes(&launcher, &l));
    gs_launcher_define(&launcher, "EXCLUSIVE", fold->exclusive);
    gs_launcher_define(&launcher, "PARKED", parks);
    gs_launcher_define(&launcher, "PARKED_ALIGNMENT",
                       gs_smaller(acc_bytes & -acc_bytes, GS_MAX_ACCESS));
    gs_launcher_prefetch(&launcher, l.extent.chunks > 1 ? tuning->scan_ahead_kib : 0,
                         l.threads * l.unroll * (1 + parks), pack_bytes);
    gs_launcher_define(&launcher, "BLOCKS",
                       gs_smaller(resident, gs_larger(FULL_BLOCK / l.threads, 1)));
    return gs_launcher_finish(&launcher, "scan", fold->operator_text,
                              l.extent.groups * l.extent.chunks, (int)l.threads);
}
