/* Histograms. Each thread counts into its own counters, and those are summed at the end.
 * kernels/common/bins.h defines thresholds and slots. */
#include "base/integer.h"
#include "core/outcome.h"
#include "cpu/streaming.h"
#include "cpu/tile.h"

#include <omp.h>

/* With few bins, each thread has several copies of the counters, so that an increment need not
 * wait for that of an equal neighbour. */
enum { FEW_BINS = 1024 };

/* Threads take this many values at a time. */
enum { THREAD_VALUES = 1 << 15 };

typedef struct histogram_task {
    gs_task task;
    const gs_binning *binning;
    gs_mapper mapper;
    gs_outcome **outcome;
    char *thresholds;
    int64_t *counters;
    int64_t copies; /* of the counters, for each thread */
    int64_t slots;  /* in each copy, padded to whole cache lines */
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

static void count_chunk(const histogram_task *task, int64_t first, int64_t end, int64_t *counters) {
    const gs_binning *binning = task->binning;
    const gs_operand *src = &binning->job.operands[1];
    const bool is_plain = binning->job.ndim == 1 && src->dtype == binning->value_dtype &&
                          src->strides[0] == src->size;
    int64_t *copies[GS_BIN_COPIES];
    double buffer[GS_BIN_PIECE];
    for (int copy = 0; copy < GS_BIN_COPIES; copy++)
        copies[copy] = counters + copy % task->copies * task->slots;
    for (; first < end; first += GS_BIN_PIECE) {
        const int64_t count = gs_smaller(GS_BIN_PIECE, end - first);
        const char *values = is_plain ? src->data + first * src->size : (char *)buffer;
        if (is_plain)
            gs_prefetch_bytes(values + count * src->size, count * src->size);
        else
            gs_mapper_fill(&task->mapper, first, count, (char *)buffer);
        gs_cpu_isa()->elements->count_slots[binning->value_dtype == GS_F64](
            copies, values, count, &binning->bins, task->thresholds);
    }
}

static gs_status run_histogram(const gs_task *base, gs_stream *stream) {
    const histogram_task *task = (const histogram_task *)base;
    const gs_binning *binning = task->binning;
    const int64_t count = gs_job_count(&binning->job, 0, binning->job.ndim);
    set_thresholds(task);
#pragma omp parallel num_threads(gs_cpu_threads(stream, task->threads))
    {
        int64_t *counters = task->counters + omp_get_thread_num() * task->copies * task->slots;
        memset(counters, 0, (size_t)(task->copies * task->slots) * sizeof *counters);
#pragma omp for schedule(dynamic)
        for (int64_t first = 0; first < count; first += THREAD_VALUES)
            count_chunk(task, first, gs_smaller(first + THREAD_VALUES, count), counters);
#pragma omp for
        for (int64_t bin = 0; bin < binning->bins.count; bin++) {
            int64_t total = 0;
            for (int64_t copy = 0; copy < omp_get_num_threads() * task->copies; copy++)
                total += task->counters[copy * task->slots + bin + 1];
            gs_store_integer(binning->counts + bin * binning->count_size, binning->count_size,
                             total);
        }
    }
    return GS_OK;
}

gs_status gs_cpu_histogram(gs_call *call, const gs_binning *binning) {
    const int64_t slots = binning->bins.count + 2;
    const int64_t count = gs_job_count(&binning->job, 0, binning->job.ndim);
    histogram_task *task = gs_call_task(call, sizeof *task, run_histogram);
    if (!task)
        return GS_ERROR_MEMORY;
    task->binning = binning;
    task->outcome = gs_call_outcome(call);
    task->copies = binning->bins.count <= FEW_BINS ? GS_BIN_COPIES : 1;
    task->slots = gs_round_up(slots, GS_CPU_LINE / (int)sizeof(int64_t));
    /* A thread must have enough values to repay zeroing and summing its counters. */
    task->threads = gs_cpu_threads(call->stream, count / gs_larger(THREAD_VALUES, 4 * slots));
    GS_TRY(gs_call_scratch(call, slots * (int64_t)sizeof(double), &task->thresholds));
    GS_TRY(gs_call_scratch(call,
                           task->threads * task->copies * task->slots * (int64_t)sizeof(int64_t),
                           (char **)&task->counters));
    return gs_mapper_prepare_values(&task->mapper, call, &binning->job, binning->value_dtype);
}
