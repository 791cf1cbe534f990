/* Reduce by key. `heads` marks the first value of each run of equal keys. A first pass counts
 * the heads in each chunk, which tells where the chunk's results go. Then a thread folds every
 * run that starts in its chunk, even if it ends in a later one. */
#include "base/integer.h"
#include "core/outcome.h"
#include "cpu/fold.h"

enum { CHUNK = 1 << 15, BATCH_BYTES = 4096 };

typedef struct runs_task {
    gs_task task;
    const gs_run_fold *runs;
    const gs_fold_leaves *leaves;
    gs_outcome **outcome;
    int64_t *before; /* the heads before each chunk */
} runs_task;

/* Returns the first head from `from` on, or `end` if there is none. */
static int64_t next_head(const char *heads, int64_t from, int64_t end) {
    if (from < end && heads[from])
        return from;
    const char *found = memchr(heads + from, 1, (size_t)(end - from));
    return found ? found - heads : end;
}

static void fold_chunk(const runs_task *task, int64_t chunk) {
    const gs_fold *fold = &task->runs->fold;
    const gs_list *list = &task->runs->list;
    const gs_operand *dst = &fold->job.operands[0];
    const gs_dtype dtype = gs_fold_result_dtype(fold);
    const int64_t count = fold->job.shape[0];
    const int64_t end = gs_smaller(task->before[chunk + 1], list->room);
    _Alignas(GS_CPU_LINE) char accs[BATCH_BYTES];
    if (task->before[chunk] >= end)
        return;
    int64_t first = next_head(task->runs->heads, chunk * CHUNK, count);
    const int64_t most = BATCH_BYTES / fold->acc_size;
    for (int64_t number = task->before[chunk]; number < end; number += most) {
        const int64_t batch = gs_smaller(most, end - number);
        for (int64_t k = 0; k < batch; k++) {
            int64_t next = next_head(task->runs->heads, first + 1, count);
            task->leaves->reduce_rows(accs + k * fold->acc_size,
                                      fold->job.operands[1].data + first * fold->value_size, 1,
                                      next - first, first);
            first = next;
        }
        const gs_plane to = gs_row_plane(list->data + number * list->stride, list->stride);
        const gs_plane from = gs_row_plane(accs, fold->acc_size);
        gs_tile_convert(gs_plane_like(to, dst), gs_plane_of_dtype(from, dtype), 1, batch);
    }
}

static gs_status run_runs(const gs_task *base, gs_stream *stream) {
    const runs_task *task = (const runs_task *)base;
    const int64_t count = task->runs->fold.job.shape[0];
    const int64_t chunks = gs_ceil_div(count, CHUNK);
#pragma omp parallel for num_threads(gs_cpu_threads(stream, chunks / 8))
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
        int heads = 0;
        for (int64_t k = chunk * CHUNK, end = gs_smaller(k + CHUNK, count); k < end; k++)
            heads += task->runs->heads[k];
        task->before[chunk + 1] = heads;
    }
    task->before[0] = 0;
    for (int64_t chunk = 0; chunk < chunks; chunk++)
        task->before[chunk + 1] += task->before[chunk];
#pragma omp parallel for num_threads(gs_cpu_threads(stream, chunks)) schedule(dynamic)
    for (int64_t chunk = 0; chunk < chunks; chunk++)
        fold_chunk(task, chunk);
    gs_list_end(&task->runs->list, *task->outcome, task->before[chunks]);
    return GS_OK;
}

gs_status gs_cpu_fold_runs(gs_call *call, const gs_run_fold *runs) {
    runs_task *task = gs_call_task(call, sizeof *task, run_runs);
    if (!task)
        return GS_ERROR_MEMORY;
    task->runs = runs;
    task->outcome = gs_call_outcome(call);
    GS_TRY(gs_call_scratch(call, (runs->fold.job.shape[0] / CHUNK + 2) * (int64_t)sizeof(int64_t),
                           (char **)&task->before));
    return gs_fold_find_leaves(call, &runs->fold, &task->leaves);
}
