/* Histograms. Each thread has counters of its own, which are summed at the end. */
#include "base/integer.h"
#include "core/outcome.h"
#include "cpu/tile.h"

#include <omp.h>

/* Few counters get several copies, so that equal neighbours need not wait for each other. */
enum { PIECE = 1024, FEW_BINS = 1024, COPIES = 4, THREAD_VALUES = 1 << 15 };

typedef struct histogram_task {
    gs_task task;
    const gs_binning *binning;
    gs_mapper mapper;
    gs_outcome **outcome;
    char *thresholds;
    int64_t *counters;
    int64_t copies, thread_counters;
    int threads;
} histogram_task;

static void set_thresholds(const histogram_task *task) {
    const gs_bins *bins = &task->binning->bins;
    for (int64_t k = 0; k <= bins->count; k++) {
        if (bins->edges && gs_edge_is_bad(bins, k))
            gs_outcome_set(*task->outcome, GS_FAILED_EDGE, k, 0);
        if (task->binning->value_dtype == GS_F32)
            ((float *)task->thresholds)[k] = gs_f32_threshold(bins, k);
        else
            ((double *)task->thresholds)[k] = gs_f64_threshold(bins, k);
    }
}

static void count_piece(const histogram_task *task, int64_t first, int64_t count,
                        int64_t *counters) {
    const int64_t copies = task->copies;
    double values[PIECE];
    int32_t slots[PIECE];
    gs_mapper_fill(&task->mapper, first, count, (char *)values);
    gs_cpu_isa()->elements->find_slots[task->binning->value_dtype == GS_F64](
        slots, values, count, &task->binning->bins, task->thresholds);
#pragma GCC unroll 4
    for (int64_t k = 0; k < count; k++)
        counters[slots[k] * copies + (k & (copies - 1))]++;
}

static gs_status run_histogram(const gs_task *base, gs_stream *stream) {
    const histogram_task *task = (const histogram_task *)base;
    const gs_binning *binning = task->binning;
    const int64_t count = gs_job_count(&binning->job, 0, binning->job.ndim);
    set_thresholds(task);
#pragma omp parallel num_threads(gs_cpu_threads(stream, task->threads))
    {
        int64_t *counters = task->counters + omp_get_thread_num() * task->thread_counters;
        memset(counters, 0, (size_t)task->thread_counters * sizeof *counters);
#pragma omp for schedule(dynamic, THREAD_VALUES / PIECE)
        for (int64_t first = 0; first < count; first += PIECE)
            count_piece(task, first, gs_smaller(PIECE, count - first), counters);
#pragma omp for
        for (int64_t bin = 0; bin < binning->bins.count; bin++) {
            int64_t total = 0;
            for (int thread = 0, threads = omp_get_num_threads(); thread < threads; thread++)
                for (int64_t copy = 0; copy < task->copies; copy++)
                    total += task->counters[thread * task->thread_counters +
                                            (bin + 1) * task->copies + copy];
            gs_store_integer(binning->counts + bin * binning->count_size, binning->count_size,
                             total);
        }
    }
    return GS_OK;
}

gs_status gs_cpu_histogram(gs_call *call, const gs_binning *binning) {
    const int64_t slots = binning->bins.count + 2,
                  count = gs_job_count(&binning->job, 0, binning->job.ndim);
    histogram_task *task = gs_call_task(call, sizeof *task, run_histogram);
    if (!task)
        return GS_ERROR_MEMORY;
    task->binning = binning;
    task->outcome = gs_call_outcome(call);
    task->copies = binning->bins.count <= FEW_BINS ? COPIES : 1;
    task->thread_counters = gs_round_up(slots * task->copies, 8);
    task->threads = gs_cpu_threads(call->stream, count / gs_larger(THREAD_VALUES, 4 * slots));
    GS_TRY(gs_call_scratch(call, slots * (int64_t)sizeof(double), &task->thresholds));
    GS_TRY(gs_call_scratch(call, task->threads * task->thread_counters * (int64_t)sizeof(int64_t),
                           (char **)&task->counters));
    return gs_mapper_prepare_values(&task->mapper, call, &binning->job, binning->value_dtype);
}
