/* Plans kernels/device/reduce_rows.cu and reduce_columns.cu. They take the reductions for which
 * reduce.cu would be short of instructions or would have narrow loads: statistics, argmin and
 * argmax, and rows of an odd length. */
#include "common/fold_passes.h"
#include "cuda/reduce.h"

enum {
    MAX_ACC_BYTES = 16,       /* of an operator that has no batch method of its own */
    BATCH_VALUES = 32,        /* the most in a batch, which bounds its registers and its rounding */
    BATCH_BYTES = 256,        /* the same in bytes */
    PACK_ACC_BYTES = 64,      /* of the accumulators for one pack's results */
    INPUT_FOR_A_PARTIAL = 32, /* bytes for each byte, however few the blocks are */
    STAGED_WORDS = 8,         /* for each thread, which makes 32 KiB for 256 threads */
    WIDE_STRIP = 64           /* packs; a matrix of at most this many is not cut into strips */
};

/* The choices for one pass. */
typedef struct plan {
    gs_launcher *launcher;
    const gs_pass *pass;
    gs_job inputs; /* the job without a second destination, and as aligned as peeling makes it */
    gs_operand operands[GS_MAX_OPERANDS];
    gs_fold_extent extent;
    int fast, pack;
    int64_t unroll;
    int64_t repeat; /* as in the kernels */
    int64_t tile;   /* the values of each result that a block takes at once */

    int64_t y;            /* for rows: the threads of a team */
    int peeled;           /* as in reduce_rows.cu */
    int64_t staged_words; /* the same */
    gs_column_block block;
} plan;

static int method_of(const gs_pass *pass) {
    const gs_fold *fold = &pass->fold;
    if (pass->lifted)
        return GS_BATCH_LIFTED;
    if (pass->statistic)
        return pass->statistic->kind == GS_STATISTIC_MEAN ? GS_BATCH_TREE : GS_BATCH_MOMENTS;
    if (gs_op_finds_place(fold->op))
        return GS_BATCH_PLACE;
    bool is_extreme = fold->op == GS_OP_MIN || fold->op == GS_OP_MAX;
    return is_extreme && fold->value_dtype == GS_F32 ? GS_BATCH_EXTREME : GS_BATCH_TREE;
}

static bool is_loaded(const gs_operand *operand, int fast) {
    return operand->role == GS_READ && operand->strides[fast] != 0;
}

/* Returns the size of the largest elements that are loaded along `fast`, or 0 if none are. */
static int largest_loaded(const gs_job *job, int fast) {
    int size = 0;
    for (int k = 1; k < job->operand_count; k++)
        if (is_loaded(&job->operands[k], fast))
            size = (int)gs_larger(size, job->operands[k].size);
    return size;
}

bool gs_pass_suits_batches(const gs_pass *pass, const gs_tuning *tuning) {
    const gs_fold *fold = &pass->fold;
    if (pass->statistic)
        return true;
    if (!tuning->batch_kinds || pass->lifted || !fold->commutative || fold->job.is_costly)
        return false;
    if (gs_op_finds_place(fold->op))
        return true;
    const gs_fold_layout layout = gs_fold_choose_pack(fold);
    const int size = largest_loaded(&fold->job, layout.fast);
    if (fold->acc_size > MAX_ACC_BYTES || size == 0)
        return false;
    /* reduce.cu does well enough on sums of whole words, in matrices of a moderate width. */
    const int64_t row_bytes = fold->job.shape[layout.fast] * size;
    if (tuning->batch_kinds == 1 && fold->op == GS_OP_SUM && size >= GS_REGISTER_BYTES &&
        fold->job.ndim == 2 && row_bytes >= GS_CACHE_LINE_BYTES &&
        row_bytes < tuning->batch_peeled_bytes)
        return false;
    /* It gives a thread a row that fits in a sector, and shares a longer one among several. */
    const int64_t bytes = layout.extent.length * size;
    const bool is_thin =
        bytes < (bytes <= GS_SECTOR_BYTES ? 1 : tuning->segment_lanes) * GS_SECTOR_BYTES;
    return size * layout.pack < GS_MAX_ACCESS || (!fold->across && is_thin);
}

/* Returns the most packs that a thread should load at once, if each has `depth` values of one
 * result. */
static int64_t most_unroll(const plan *p, int64_t depth) {
    const gs_fold *fold = &p->pass->fold;
    const int64_t pack_bytes = gs_pack_bytes(&p->inputs, p->fast, p->pack, GS_READ);
    const int64_t values = gs_smaller(BATCH_VALUES, BATCH_BYTES / fold->value_size);
    const int64_t packs =
        p->launcher->tuning.batch_bytes / gs_larger(pack_bytes, GS_REGISTER_BYTES);
    return gs_pow2_floor(gs_smaller(packs, values / depth));
}

/* Returns how many results a thread should take, if it holds all that it needs of each in `unroll`
 * packs. `most` is from most_unroll, and `blocks` is the grid with one result. */
static int64_t choose_repeat(const plan *p, int64_t most, int64_t blocks) {
    const gs_tuning *tuning = &p->launcher->tuning;
    const int64_t repeat = gs_smaller(most / 2 / p->unroll, blocks / tuning->batch_blocks);
    return tuning->batch_repeat ? gs_pow2_floor(gs_smaller(repeat, tuning->batch_repeat)) : 0;
}

/* ---- Rows */

/* Whether skipping the values that align the rows of `leader` aligns those of `operand` too. */
static bool is_in_step(const gs_job *job, const gs_operand *operand, const gs_operand *leader,
                       int pack) {
    const int64_t size = operand->size;
    if (size != gs_pow2_floor(size) || operand->strides[job->ndim - 1] != size ||
        (intptr_t)operand->data % size ||
        ((intptr_t)operand->data / size - (intptr_t)leader->data / leader->size) % pack)
        return false;
    for (int d = 0; d < job->ndim - 1; d++)
        if (operand->strides[d] % size ||
            (operand->strides[d] / size - leader->strides[d] / leader->size) % pack)
            return false;
    return true;
}

/* Peels the rows if that gives them full packs. */
static void try_peeling(plan *p, int size) {
    gs_job *job = &p->inputs;
    const int pack = GS_MAX_ACCESS / size;
    int leader = 0;
    for (int k = 1; k < job->operand_count; k++) {
        if (!is_loaded(&job->operands[k], p->fast))
            continue;
        leader = leader ? leader : k;
        if (!is_in_step(job, &job->operands[k], &job->operands[leader], pack))
            return;
    }
    if (!leader)
        return;
    p->peeled = leader;
    p->pack = pack;
    job->shape[p->fast] = pack;
    for (int k = 1; k < job->operand_count; k++) {
        if (is_loaded(&job->operands[k], p->fast)) {
            job->operands[k].data = NULL;
            memset(job->operands[k].strides, 0, (size_t)p->fast * sizeof(int64_t));
        }
    }
}

static bool is_packed_matrix(const gs_job *job) {
    const gs_operand *src = &job->operands[1];
    return job->ndim == 2 && job->operand_count == 2 && src->role == GS_READ &&
           src->strides[1] == src->size && src->strides[0] == job->shape[1] * src->size;
}

/* Gives each row as few threads as can stage it. */
static void stage_rows(plan *p, int64_t row_bytes) {
    const int64_t most_words = gs_smaller(STAGED_WORDS, GS_FOLD_SHARED_BYTES / GS_MAX_ACCESS /
                                                            p->launcher->tuning.batch_threads);
    p->y = gs_pow2_ceil(gs_ceil_div(row_bytes, most_words * GS_MAX_ACCESS));
    p->staged_words = gs_ceil_div(gs_ceil_div(row_bytes, GS_MAX_ACCESS), p->y);
    const int64_t packs = gs_ceil_div(gs_ceil_div(p->extent.length, p->pack), p->y);
    p->unroll = gs_ceil_div(packs, gs_ceil_div(packs, BATCH_VALUES / p->pack));
}

/* Gives each row as few threads as can load it at once, because every step across lanes costs a
 * whole combination. They must still read whole sectors, and fill the device. */
static void choose_team(plan *p, int64_t row_bytes, int size) {
    const gs_tuning *tuning = &p->launcher->tuning;
    const int64_t threads = tuning->batch_threads;
    const int64_t results = p->extent.results;
    const int64_t packs = results == 1 ? INT32_MAX : p->extent.length / p->pack;
    const int64_t most = most_unroll(p, p->pack);
    int64_t least = gs_smaller(gs_pow2_ceil(gs_ceil_div(row_bytes, GS_SECTOR_BYTES)),
                               gs_clamp(GS_SECTOR_BYTES / (p->pack * size), 2, GS_WARP));
    least = gs_smaller(least, gs_pow2_floor(tuning->segment_lanes));
    if (p->peeled)
        least = gs_larger(least, 2);
    p->y = gs_clamp(gs_pow2_ceil(gs_ceil_div(packs, most)), least, threads);
    while (p->y > gs_larger(least, tuning->segment_lanes) &&
           results * (p->y / 2) >= threads * tuning->batch_blocks &&
           packs <= p->y / 2 * most * tuning->reduce_team_rounds)
        p->y /= 2;
    p->unroll = gs_clamp(gs_ceil_div(packs, p->y), 1, most);
    if (!p->peeled && p->y <= gs_smaller(packs, GS_WARP) && packs <= p->y * most)
        p->repeat = choose_repeat(p, most, results * p->y / threads);
}

static void plan_rows(plan *p) {
    const gs_tuning *tuning = &p->launcher->tuning;
    const gs_job *job = &p->inputs;
    p->fast = job->ndim - 1;
    const int size = (int)gs_larger(largest_loaded(job, p->fast), 1);
    const int64_t row_bytes = p->extent.length * size;
    const bool is_long = row_bytes >= tuning->batch_peeled_bytes;
    p->pack = gs_pack_width(job, 1, p->fast, GS_MAX_ACCESS, false);
    const bool is_narrow = p->pack * size < GS_MAX_ACCESS;
    /* A single row is peeled even if it need not be, so that one kernel serves every length. */
    if (p->fast == p->pass->fold.kept && size < GS_MAX_ACCESS &&
        (p->extent.results == 1 || (is_narrow && is_long)))
        try_peeling(p, size);
    if (tuning->batch_staged && is_narrow && !is_long && p->extent.results > 1 &&
        row_bytes > GS_SECTOR_BYTES && is_packed_matrix(job))
        stage_rows(p, row_bytes);
    else
        choose_team(p, row_bytes, size);
    p->extent.groups =
        gs_ceil_div(p->extent.results * p->y, tuning->batch_threads * gs_larger(p->repeat, 1));
    p->tile = p->y * p->unroll * p->pack;
}

static void define_rows(const plan *p) {
    gs_launcher_define(p->launcher, "Y", p->y);
    gs_launcher_define(p->launcher, "PEELED", p->peeled);
    gs_launcher_define(p->launcher, "PEELED_SIZE", p->inputs.operands[p->peeled].size);
    gs_launcher_define(p->launcher, "STAGED_WORDS", p->staged_words);
}

/* ---- Columns */

/* Returns the width of a block that has `height` rows of threads. `inner` is the packs in a row of
 * the matrix, and `packs` those of all results. */
static int64_t block_width(int64_t threads, int64_t height, int64_t inner, int64_t packs) {
    enum { FEW_STRIPS = 8 };
    const int64_t width = threads / height;
    if (inner <= width)
        return gs_smaller(width / inner * inner, packs);
    const int64_t strips = gs_ceil_div(packs, width);
    return strips < FEW_STRIPS ? gs_ceil_div(packs, strips) : width;
}

static void plan_columns(plan *p) {
    const gs_tuning *tuning = &p->launcher->tuning;
    const gs_fold *fold = &p->pass->fold;
    const gs_job *whole = &fold->job;
    const int64_t threads = tuning->batch_threads;
    const int64_t length = p->extent.length;
    p->fast = fold->kept - 1;
    int64_t most = gs_smaller(PACK_ACC_BYTES, GS_FOLD_SHARED_BYTES / threads) / fold->acc_size;
    for (int k = 0; k < whole->operand_count; k++)
        if ((k == 0 || whole->operands[k].role == GS_WRITE) &&
            whole->operands[k].strides[p->fast] != whole->operands[k].size)
            most = 1;
    p->pack = gs_pack_width(&p->inputs, 1, p->fast, (int)gs_smaller(most, GS_MAX_ACCESS), false);
    p->unroll = gs_smaller(most_unroll(p, 1), length);

    /* A block is as tall as the columns have work for. While there are columns enough to fill the
     * device, a lower and wider one is better, because it has less to exchange. */
    const int64_t inner = whole->shape[p->fast] / p->pack;
    const int64_t packs = p->extent.results / p->pack;
    const int64_t size = gs_larger(largest_loaded(whole, p->fast), 1);
    int64_t narrowest = inner <= WIDE_STRIP ? inner : GS_WARP;
    if (inner > WIDE_STRIP && packs * length < threads * p->unroll * tuning->batch_blocks)
        narrowest =
            gs_smaller(GS_CACHE_LINE_BYTES / gs_smaller(p->pack * size, GS_MAX_ACCESS), GS_WARP);
    /* Partial results are in L2. Strips of one sector spare them a pass of their own. */
    if (p->pass->lifted && packs < threads)
        narrowest = gs_clamp(GS_SECTOR_BYTES / (p->pack * size), 1, inner);
    int64_t height = gs_clamp(length / p->unroll, 1, gs_larger(threads / narrowest, 1));
    if (inner > WIDE_STRIP)
        height = gs_pow2_floor(height);
    while (inner >= GS_WARP && height > 1 &&
           packs * (height / 2) >= threads * tuning->batch_blocks &&
           length <= height / 2 * p->unroll * tuning->reduce_rounds)
        height /= 2;
    const int64_t width = block_width(threads, height, inner, packs);
    height = gs_clamp(length / p->unroll, 1, threads / width);
    p->block = (gs_column_block){.width = (uint32_t)width, .height = (uint32_t)height};
    if (p->unroll == length)
        p->repeat = choose_repeat(p, most_unroll(p, 1), packs / threads);
    p->extent.groups = gs_ceil_div(packs, p->repeat ? threads * p->repeat : width);
    p->tile = height * p->unroll;
}

/* ---- The launch */

/* Defines the macros of batch.cuh. The pass has been split, if it is to be. */
static void define_batches(plan *p) {
    gs_launcher *launcher = p->launcher;
    const gs_pass *pass = p->pass;
    const gs_job *job = &pass->fold.job;
    const int width = pass->fold.across ? p->pack : 1;
    const int last = job->operand_count - 1;
    launcher->job = &p->inputs;
    gs_launcher_operands(launcher, p->fast, p->pack, true);
    launcher->job = job;
    gs_launcher_define(launcher, "KEPT", pass->fold.kept);
    gs_launcher_define(launcher, "UNROLL", p->unroll);
    gs_launcher_define(launcher, "REPEAT", p->repeat);
    gs_launcher_define(launcher, "METHOD", method_of(pass));
    gs_launcher_define(launcher, "PARTIAL", p->extent.chunks > 1);
    gs_launcher_define(launcher, "STATISTICS", pass->statistic ? 1 + gs_pass_has_second(pass) : 0);
    gs_launcher_define(launcher, "RESULT_ALIGNMENT",
                       gs_pack_alignment(job, &job->operands[0], p->fast, width));
    if (gs_pass_has_second(pass))
        gs_launcher_define(launcher, "SECOND_ALIGNMENT",
                           gs_pack_alignment(job, &job->operands[last], p->fast, width));
    const int64_t held_bytes =
        gs_larger(p->repeat, 1) * p->unroll * p->pack * pass->fold.value_size;
    int64_t resident = launcher->tuning.batch_resident;
    if (pass->fold.value_size > GS_REGISTER_BYTES || held_bytes > BATCH_VALUES * GS_REGISTER_BYTES)
        resident = gs_smaller(resident, 2); /* which leaves 128 registers for 256 threads */
    gs_launcher_define(launcher, "MIN_BLOCKS", resident);
}

gs_status gs_add_batch_pass(gs_launcher *launcher, gs_pass *pass, gs_pass *next, bool *is_partial) {
    const gs_tuning *tuning = &launcher->tuning;
    const gs_fold *fold = &pass->fold;
    plan p = {.launcher = launcher,
              .pass = pass,
              .inputs = fold->job,
              .extent = {.results = gs_job_count(&fold->job, 0, fold->kept),
                         .length = gs_job_count(&fold->job, fold->kept, fold->job.ndim)}};
    p.inputs.operand_count -= gs_pass_has_second(pass);
    p.inputs.operands =
        memcpy(p.operands, fold->job.operands, (size_t)p.inputs.operand_count * sizeof(gs_operand));
    if (fold->across)
        plan_columns(&p);
    else
        plan_rows(&p);

    const int64_t value_bytes = gs_larger(gs_pack_bytes(&p.inputs, p.fast, 1, GS_READ), 1);
    const int64_t least_rounds =
        gs_ceil_div(INPUT_FOR_A_PARTIAL * fold->acc_size, value_bytes * p.tile);
    gs_batch_pass parameters = {.divisor = pass->statistic ? pass->statistic->divisor : 0};
    parameters.chunking.rounds = (uint64_t)gs_reduce_divide(
        &p.extent, tuning, p.tile,
        fold->across ? tuning->batch_column_blocks : tuning->batch_blocks,
        p.staged_words ? p.extent.length : least_rounds);
    parameters.extent = p.extent;
    *is_partial = p.extent.chunks > 1;
    if (*is_partial)
        GS_TRY(gs_reduce_split(launcher->call, pass, next, p.extent.chunks,
                               &parameters.chunking.chunk_stride));

    define_batches(&p);
    gs_launcher_pass_scalars(launcher);
    GS_PASS_COPY(launcher, parameters);
    if (fold->across) {
        gs_launcher_define(launcher, "TALL", p.block.height > 1);
        GS_PASS_COPY(launcher, p.block);
    } else {
        define_rows(&p);
    }
    return gs_launcher_finish(launcher, fold->across ? "reduce_columns" : "reduce_rows",
                              fold->operator_text, p.extent.groups * p.extent.chunks,
                              tuning->batch_threads);
}
