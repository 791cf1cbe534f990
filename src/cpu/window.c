/* Correlation and pooling. Each line of results is cut into strips. The accumulators of a strip
 * stay in L1 while each line of the window is added to them. A tap is one position within the
 * window. */
#include "base/integer.h"
#include "common/boundary.h"
#include "cpu/fold.h"
#include "cpu/streaming.h"

enum { STRIP_BYTES = 2048, TAP_BYTES = 4096, THREAD_TAPS = 1 << 16, MOST_BATCHES = 512 };

typedef struct window_task {
    gs_task task;
    const gs_windowing *window;
    const gs_typed_leaves *leaves;
    bool streams;
    int64_t width;  /* of a strip */
    int64_t strips; /* in a line */
} window_task;

/* Returns `count` packed values of a line of the source, from position `first` on and a step
 * apart. `line` is NULL if it lies in the boundary's zeros. The values are the line's own if
 * possible, and otherwise are put in `buffer`. */
static const char *fetch(const gs_windowing *window, const char *line, int64_t first, int64_t count,
                         char *buffer) {
    const gs_axis *axis = &window->axes[2];
    const gs_operand *src = &window->fold.job.operands[1];
    const int size = window->fold.value_size;
    const int64_t step = axis->step;
    if (line && src->dtype == window->fold.value_dtype && step * axis->src_stride == size &&
        first >= 0 && first + (count - 1) * step < axis->extent)
        return line + first * axis->src_stride;
    for (int64_t k = 0, run; k < count; k += run) {
        int64_t wanted = first + k * step;
        int64_t at = line ? gs_fold_back(window->boundary, wanted, axis->extent) : -1;
        /* Positions inside the line go as one run, and those beyond its ends one at a time. */
        run = line ? 1 : count;
        if (at == wanted && at >= 0)
            run = gs_smaller(gs_ceil_div(axis->extent - at, step), count - k);
        if (at < 0) {
            memset(buffer + k * size, 0, (size_t)(run * size));
        } else {
            const gs_plane to = gs_row_plane(buffer + k * size, size);
            const gs_plane from =
                gs_row_plane((char *)line + at * axis->src_stride, step * axis->src_stride);
            gs_tile_convert(gs_plane_of_dtype(to, window->fold.value_dtype),
                            gs_plane_like(from, src), 1, run);
        }
    }
    return buffer;
}

/* Folds `taps` neighbouring values into each accumulator. With `starts`, the accumulators are
 * set instead. */
static void pool(const window_task *task, char *accs, const char *values, int64_t count,
                 int64_t taps, bool starts) {
    const gs_fold *fold = &task->window->fold;
    if (starts && taps == 1)
        memcpy(accs, values, (size_t)(count * fold->value_size));
    for (int64_t k = starts ? 1 : 0; k < taps; k++)
        task->leaves->folds[fold->op]->merge(accs, starts && k == 1 ? values : accs,
                                             values + k * fold->value_size, count);
}

/* Adds one line of the window to `count` accumulators. With a step of 1, many taps share one
 * fetch. With a longer step, each tap needs its own. */
static void add_line(const window_task *task, char *accs, int64_t count, const char *line,
                     int64_t first, const char *weights, bool starts) {
    const gs_windowing *window = task->window;
    const gs_axis *axis = &window->axes[2];
    const int size = window->fold.value_size;
    const int64_t most = axis->step == 1 ? TAP_BYTES / size : 1;
    _Alignas(GS_CPU_LINE) char buffer[STRIP_BYTES + TAP_BYTES];
    int64_t tap = 0;
    do {
        int64_t taps = gs_smaller(most, axis->taps - tap);
        const char *values = fetch(window, line, first + tap, count + taps - 1, buffer);
        if (values != buffer && task->streams)
            gs_prefetch_bytes(values + count * size, count * size);
        if (weights)
            task->leaves->correlate(accs, values, count, weights + tap * size, taps,
                                    window->conjugates, starts);
        else
            pool(task, accs, values, count, taps, starts);
        starts = false;
        tap += most;
    } while (tap < axis->taps);
}

static void divide(const gs_windowing *window, char *accs, int64_t count) {
    const gs_dtype part = gs_dtype_part(window->fold.value_dtype);
    gs_cpu_isa()->elements->divide[part == GS_F64](
        accs, count * window->fold.value_size / gs_dtypes[part].size, gs_window_taps(window));
}

static void run_strip(const window_task *task, int64_t number) {
    const gs_windowing *window = task->window;
    const gs_fold *fold = &window->fold;
    const gs_axis *deep = &window->axes[0];
    const gs_axis *down = &window->axes[1];
    const gs_axis *across = &window->axes[2];
    const int64_t line = number / task->strips;
    const int64_t layer = line / down->results;
    const int64_t x = number % task->strips * task->width;
    const int64_t y = line % down->results;
    const int64_t z = layer % deep->results;
    const int64_t count = gs_smaller(task->width, across->results - x);
    const char *weights = window->weights;
    _Alignas(GS_CPU_LINE) char accs[STRIP_BYTES];
    gs_tile start;
    gs_tile_at(&start, &fold->job, fold->job.ndim, layer / deep->results, 1);
    int64_t lines = 0;
    do {
        int64_t plane = gs_fold_back(
            window->boundary, z * deep->step - deep->origin + lines / down->taps, deep->extent);
        int64_t row = gs_fold_back(
            window->boundary, y * down->step - down->origin + lines % down->taps, down->extent);
        const char *source = NULL;
        if (plane >= 0 && row >= 0)
            source = start.planes[1].data + plane * deep->src_stride + row * down->src_stride;
        add_line(task, accs, count, source, x * across->step - across->origin, weights, lines == 0);
        if (weights)
            weights += across->taps * fold->value_size;
        lines++;
    } while (lines < deep->taps * down->taps);
    if (window->is_mean)
        divide(window, accs, count);
    char *dst =
        start.planes[0].data + z * deep->dst_stride + y * down->dst_stride + x * across->dst_stride;
    if (task->streams)
        gs_stream_bytes(dst, accs, count * fold->value_size);
    else
        gs_tile_convert(
            gs_plane_like(gs_row_plane(dst, across->dst_stride), &fold->job.operands[0]),
            gs_plane_of_dtype(gs_row_plane(accs, fold->value_size), fold->value_dtype), 1, count);
}

static gs_status run_window(const gs_task *base, gs_stream *stream) {
    const window_task *task = (const window_task *)base;
    const gs_windowing *window = task->window;
    const int64_t strips = gs_job_count(&window->fold.job, 0, window->fold.job.ndim) *
                           window->axes[0].results * window->axes[1].results * task->strips;
    const int64_t batch = gs_larger(gs_ceil_div(THREAD_TAPS, task->width * gs_window_taps(window)),
                                    strips / MOST_BATCHES);
#pragma omp parallel for num_threads(gs_cpu_threads(stream, strips / batch)) schedule(dynamic)
    for (int64_t first = 0; first < strips; first += batch) {
        for (int64_t number = first; number < gs_smaller(first + batch, strips); number++)
            run_strip(task, number);
        gs_stream_fence();
    }
    return GS_OK;
}

gs_status gs_cpu_window(gs_call *call, const gs_windowing *window) {
    window_task *task = gs_call_task(call, sizeof *task, run_window);
    if (!task)
        return GS_ERROR_MEMORY;
    task->window = window;
    task->leaves = &gs_cpu_isa()->typed[window->fold.value_dtype];
    task->width = gs_smaller(STRIP_BYTES / window->fold.value_size, window->axes[2].results);
    task->strips = gs_ceil_div(window->axes[2].results, task->width);
    const gs_job *job = &window->fold.job;
    const gs_axis *axes = window->axes;
    int64_t results =
        gs_job_count(job, 0, job->ndim) * axes[0].results * axes[1].results * axes[2].results;
    task->streams = job->operands[0].dtype == window->fold.value_dtype &&
                    axes[2].dst_stride == window->fold.value_size && task->strips > 1 &&
                    gs_should_stream(call->stream->device, results * window->fold.value_size);
    return GS_OK;
}
