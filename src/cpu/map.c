/* Maps, plain copies and random numbers: work that is shared out in chunks with no result. */
#include "base/integer.h"
#include "cpu/tile.h"
#include "jit/host.h"

/* Less than this is not worth waking a thread for. */
enum { CHUNK_ELEMENTS = 1 << 15, CHUNK_BYTES = 1 << 20 };

gs_status gs_mapper_prepare(gs_mapper *mapper, gs_call *call, const gs_job *job, int col_dim,
                            const gs_fold *fold) {
    *mapper = (gs_mapper){job, NULL, fold ? fold->value_dtype : job->operands[0].dtype,
                          fold ? fold->value_size : job->operands[0].size};
    if (job->builtin)
        return GS_OK;
    gs_text text = {&call->arena};
    gs_text_format(&text, "%s%s#define GS_HAS_EFFECTS %d\n#define GS_OPERANDS(X)",
                   job->declarations, job->element, job->has_effects || job->is_costly);
    for (int k = 0; k < job->operand_count; k++) {
        const gs_operand *operand = &job->operands[k];
        int64_t step = fold && k == 0 ? mapper->size : operand->strides[col_dim];
        bool is_usual = step == 0 || step == (operand->role == GS_INDEX ? 1 : operand->size);
        gs_text_format(&text, " X(%d, %u, %d)", k, operand->role,
                       is_usual || (fold && k == 0) ? (int)step : -1);
    }
    gs_text_add(&text, "\n#include \"gs_map_leaf.h\"\n");
    const void *entry;
    GS_TRY(
        gs_host_load(&call->arena, gs_text_string(&text), job->source, gs_cpu_isa()->flag, &entry));
    memcpy(&mapper->leaf, &entry, sizeof entry);
    return GS_OK;
}

typedef struct map_task {
    gs_task task;
    gs_mapper mapper;
} map_task;

static void map_range(const gs_mapper *mapper, int64_t first, int64_t end) {
    gs_tile tile;
    for (; first < end; first += tile.rows * tile.cols) {
        gs_tile_at(&tile, mapper->job, mapper->job->ndim, first, end - first);
        gs_mapper_run(mapper, &tile);
    }
}

/* The chunks do not depend on the number of threads, because a vector math function may round
 * differently from the scalar one that finishes each chunk. */
static gs_status run_map(const gs_task *task, gs_stream *stream) {
    const gs_mapper *mapper = &((const map_task *)task)->mapper;
    int64_t count = gs_job_count(mapper->job, 0, mapper->job->ndim), chunk = CHUNK_ELEMENTS;
    if (mapper->job->is_costly)
        chunk = gs_smaller(gs_pow2_floor(count / 512), chunk);
    int64_t chunks = gs_ceil_div(count, chunk);
    int threads = gs_cpu_threads(stream, chunks);
    if (chunks == 1) {
        map_range(mapper, 0, count);
        return GS_OK;
    }
#pragma omp parallel for num_threads(threads) schedule(dynamic, gs_larger(chunks / threads / 64, 1))
    for (int64_t k = 0; k < chunks; k++)
        map_range(mapper, k * chunk, gs_smaller((k + 1) * chunk, count));
    return GS_OK;
}

gs_status gs_cpu_map(gs_call *call, const gs_job *job) {
    map_task *task = gs_call_task(call, sizeof *task, run_map);
    return task ? gs_mapper_prepare(&task->mapper, call, job, job->ndim - 1, NULL)
                : GS_ERROR_MEMORY;
}

typedef struct copy_task {
    gs_task task;
    char *dst;
    const char *src;
    int64_t bytes;
} copy_task;

static gs_status run_copy(const gs_task *task, gs_stream *stream) {
    const copy_task *copy = (const copy_task *)task;
    int threads = gs_cpu_threads(stream, copy->bytes / CHUNK_BYTES);
    if (threads == 1 || gs_magnitude((intptr_t)copy->dst - (intptr_t)copy->src) < copy->bytes) {
        memmove(copy->dst, copy->src, (size_t)copy->bytes);
        return GS_OK;
    }
    int64_t share = gs_round_up(gs_ceil_div(copy->bytes, threads), 64);
#pragma omp parallel for num_threads(threads)
    for (int64_t first = 0; first < copy->bytes; first += share)
        memcpy(copy->dst + first, copy->src + first,
               (size_t)gs_smaller(share, copy->bytes - first));
    return GS_OK;
}

gs_status gs_cpu_copy_bytes(gs_call *call, void *dst, const void *src, size_t bytes) {
    copy_task *task = gs_call_task(call, sizeof *task, run_copy);
    if (!task)
        return GS_ERROR_MEMORY;
    *task = (copy_task){task->task, dst, src, (int64_t)bytes};
    return GS_OK;
}

typedef struct random_task {
    gs_task task;
    const gs_random *random;
} random_task;

static gs_status run_random(const gs_task *task, gs_stream *stream) {
    enum { BLOCKS = 512 };
    const gs_random *random = ((const random_task *)task)->random;
    int64_t per_block = gs_random_per_block(random), stride = (int64_t)sizeof(gs_draws) / per_block;
    int64_t start = (int64_t)random->sequence.offset;
    int64_t end = start + gs_job_count(&random->job, 0, random->job.ndim);
    int64_t end_block = gs_ceil_div(end, per_block);
#pragma omp parallel for num_threads(gs_cpu_threads(stream, (end - start) / (CHUNK_ELEMENTS / 8)))
    for (int64_t block = start / per_block; block < end_block; block += BLOCKS) {
        gs_draws draws[BLOCKS];
        gs_cpu_isa()->elements->draw(draws, gs_smaller(BLOCKS, end_block - block), (uint64_t)block,
                                     random->draw, &random->sequence);
        int64_t first = gs_larger(block * per_block, start);
        gs_tile_scatter(&random->job, random->job.ndim, first - start,
                        gs_smaller((block + BLOCKS) * per_block, end) - first,
                        (char *)draws + (first - block * per_block) * stride, stride,
                        gs_random_type(random));
    }
    return GS_OK;
}

gs_status gs_cpu_random(gs_call *call, const gs_random *random) {
    random_task *task = gs_call_task(call, sizeof *task, run_random);
    if (!task)
        return GS_ERROR_MEMORY;
    task->random = random;
    return GS_OK;
}
