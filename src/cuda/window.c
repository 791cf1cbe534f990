/* Plans correlation and pooling: kernels/device/window_tiled.cu if a tile suits the window, and
 * otherwise window_direct.cu. A large pooling goes in passes, of which window_running.c plans the
 * long ones. */
#include "cuda/window.h"

#include "base/integer.h"
#include "common/boundary.h"

#include <gridstride/window.h>

_Static_assert(GS_ALL_INSIDE == (int)GS_BOUNDARY_VALID && GS_ZEROED == (int)GS_BOUNDARY_ZERO &&
                   GS_CLAMPED == (int)GS_BOUNDARY_CLAMP &&
                   GS_REFLECTED == (int)GS_BOUNDARY_REFLECT &&
                   GS_SYMMETRIC == (int)GS_BOUNDARY_SYMMETRIC &&
                   GS_WRAPPED == (int)GS_BOUNDARY_WRAP && GS_CONSTANT == (int)GS_BOUNDARY_CONSTANT,
               "common/boundary.h must have the values of gs_boundary");

/* A block of window_direct.cu, and one for a job that would otherwise leave processors idle. */
enum { DIRECT_THREADS = 256, FEW_DIRECT_THREADS = 32 };

/* With a longer stride, neighbouring windows share too few elements for a tile to pay. */
enum { MAX_STEP = 4 };

/* The limits on a piece of a window, whose loops are fully unrolled. */
enum { MAX_LINE_TAPS = 64, MAX_SQUARE_SIDE = 9 };

/* With at most this many taps, a thread needs so few registers that a multiprocessor can be
 * full. */
enum { LIGHT_TAPS = 32 };

/* The macros of window_tiled.cu with these names. */
typedef struct tiling {
    int64_t threads, across, rows, run, taps_y, taps_x, step_y, step_x;
} tiling;

static int64_t height_of(const tiling *t) {
    return t->threads / t->across * t->rows;
}

/* Returns the values that the kernel keeps in shared memory. */
static int64_t shared_cells(const tiling *t) {
    int64_t lines = (height_of(t) - 1) * t->step_y + t->taps_y;
    int64_t pitch = (t->across * t->run - 1) * t->step_x + t->taps_x;
    int64_t weights = t->taps_y * t->taps_x + GS_WEIGHT_PADDING;
    int64_t exchanged = t->run > 1 ? t->threads * t->run : 0;
    return lines * pitch + weights + exchanged;
}

/* Returns the length of the pieces that `taps` is cut into: at most `most`, and as even as
 * possible. */
static int64_t piece_of(int64_t taps, int64_t most) {
    return gs_ceil_div(taps, gs_ceil_div(taps, most));
}

/* Whether window_direct.cu would unroll the window's loops. */
static bool is_small(const gs_windowing *window) {
    enum { MOST_TAPS = 128, MOST_SIDE = 16 };
    for (int d = 0; d < GS_WINDOW_DIMS; d++)
        if (window->axes[d].taps > MOST_SIDE)
            return false;
    return gs_window_taps(window) <= MOST_TAPS && !window->fold.job.is_costly;
}

/* Returns false if no tile suits the window. If the window is a single line, each thread gets a
 * run of results along it. Otherwise each gets a column of them. */
static bool choose_tile(tiling *t, const gs_windowing *window, const gs_tuning *tuning) {
    const gs_axis *down = &window->axes[1];
    const gs_axis *across = &window->axes[2];
    const bool is_line = down->taps == 1;
    int64_t size = gs_larger(window->fold.value_size, GS_REGISTER_BYTES);
    *t = (tiling){.threads = tuning->window_threads,
                  .across = 1,
                  .rows = 1,
                  .run = 1,
                  .step_y = down->step,
                  .step_x = across->step};
    if (down->step > MAX_STEP || across->step > MAX_STEP)
        return false;

    /* Each thread loads one weight of a piece, so a piece has no more taps than a block has
     * threads. */
    int64_t most_taps = gs_smaller(MAX_LINE_TAPS * GS_REGISTER_BYTES / size, t->threads);
    t->taps_x =
        piece_of(across->taps, is_line ? most_taps : gs_smaller(MAX_SQUARE_SIDE, most_taps));
    int64_t most_y =
        gs_larger(most_taps / t->taps_x, size > GS_REGISTER_BYTES ? 1 : MAX_SQUARE_SIDE);
    t->taps_y = piece_of(down->taps, gs_smaller(most_y, t->threads / t->taps_x));

    /* Give each thread fewer results until the tile fits in shared memory. */
    int64_t most_across = is_line ? t->threads : gs_smaller(tuning->window_width, t->threads);
    int64_t results = (is_line ? tuning->window_run : tuning->window_rows) * GS_REGISTER_BYTES /
                      size / (t->step_y * t->step_x);
    if (!is_line) {
        /* A plane with few rows gets a lower tile. */
        const int64_t side_by_side = gs_smaller(gs_pow2_ceil(across->results), most_across);
        results = gs_smaller(results, gs_ceil_div(down->results, t->threads / side_by_side));
    }
    for (;; results -= 2) {
        results = gs_larger(results, 1);
        if (is_line) {
            results |= 1;
            t->run = results;
        } else {
            t->rows = results;
        }
        /* A single line of results gets the whole block, so that one kernel serves all lengths. */
        if (down->results == 1)
            t->across = t->threads;
        else
            t->across = gs_smaller(gs_pow2_ceil(gs_ceil_div(across->results, t->run)), most_across);
        if (shared_cells(t) * size <= GS_MAX_STATIC_SHARED)
            break;
        if (results == 1)
            return false;
    }

    /* At least a quarter of what the tiles cover must be real results. */
    int64_t covered =
        gs_round_up(down->results, height_of(t)) * gs_round_up(across->results, t->across * t->run);
    if (covered / 4 > down->results * across->results)
        return false;
    /* A window of several planes loads its tile once for each, which a low tile does not repay. */
    return window->axes[0].taps == 1 || gs_window_taps(window) > LIGHT_TAPS ||
           t->rows * t->run > tuning->window_low_rows ||
           across->src_stride != window->fold.job.operands[1].size;
}

void gs_window_describe(gs_launcher *launcher, const gs_windowing *window) {
    gs_window parameter = {.weights = window->weights};
    int64_t src_bytes = 0;
    int64_t dst_bytes = 0;
    for (int d = 0; d < 3; d++) {
        const gs_axis *axis = &window->axes[d];
        parameter.axes[d] = *axis;
        src_bytes += gs_magnitude(axis->src_stride) * axis->extent;
        dst_bytes += gs_magnitude(axis->dst_stride) * axis->results;
        launcher->reach =
            gs_larger(launcher->reach, axis->extent + 2 * axis->taps + gs_magnitude(axis->origin));
    }
    launcher->reach = gs_larger(gs_larger(launcher->reach, gs_window_taps(window)),
                                gs_larger(src_bytes, dst_bytes));
    gs_launcher_define(launcher, "BOUNDARY", gs_larger(window->boundary, GS_ZEROED));
    gs_launcher_define(launcher, "WEIGHTED", window->weights != NULL);
    gs_launcher_define(launcher, "CONJUGATES", window->conjugates);
    gs_launcher_define(launcher, "MEAN", window->is_mean);
    gs_launcher_define(launcher, "PARTS",
                       gs_kind_of(window->fold.value_dtype) == GS_KIND_COMPLEX ? 2 : 1);
    /* Only these two depend on the earlier passes, so the other kernels serve windows of any size.
     */
    bool counts_taps = window->is_mean || window->boundary == GS_CONSTANT;
    gs_launcher_define(launcher, "EARLIER_TAPS", counts_taps ? window->earlier_taps : 1);
    gs_launcher_define(launcher, "LOADS_VALUES", window->loads_values);
    gs_launcher_define(launcher, "STORES_VALUES", window->stores_values);
    GS_PASS_COPY(launcher, parameter);
    gs_launcher_pass_in_place(launcher, window->constant, sizeof *window->constant);
}

/* The macros of window_direct.cu with these names. */
typedef struct direct_run {
    int64_t run, alignment;
} direct_run;

/* Gives a thread the run that has the widest loads, if the windows lie side by side. */
static direct_run choose_run(const gs_windowing *window) {
    enum { MOST_ROW_BYTES = 64 };
    const gs_job *job = &window->fold.job;
    const gs_operand *src = &job->operands[1];
    const gs_axis *across = &window->axes[2];
    direct_run chosen = {.run = 1};
    if (!is_small(window) || window->loads_values || across->step != across->taps ||
        across->src_stride != src->size)
        return chosen;
    uint64_t bits = (uintptr_t)src->data | GS_MAX_ACCESS;
    for (int d = 0; d < job->ndim; d++)
        bits |= job->shape[d] > 1 ? (uint64_t)src->strides[d] : 0;
    for (const gs_axis *axis = window->axes; axis <= across; axis++) {
        if (axis->origin || (axis->results - 1) * axis->step + axis->taps > axis->extent)
            return chosen;
        bits |= axis < across && axis->extent > 1 ? (uint64_t)axis->src_stride : 0;
    }
    const int64_t bytes = across->taps * src->size;
    while (gs_lowest_bit((uint64_t)(chosen.run * bytes)) < gs_lowest_bit(bits) &&
           across->results % (2 * chosen.run) == 0 && 2 * chosen.run * bytes <= MOST_ROW_BYTES)
        chosen.run *= 2;
    chosen.alignment = gs_lowest_bit(bits | (uint64_t)(chosen.run * bytes));
    return chosen;
}

/* Whether the windows have several rows, share no elements, and allow loads that are wide enough.
 */
static bool prefers_direct(const gs_windowing *window, direct_run run, const gs_tuning *tuning) {
    const gs_axis *down = &window->axes[1];
    return run.alignment >= tuning->window_direct_bytes && down->taps > 1 &&
           down->step >= down->taps;
}

static gs_status add_direct(gs_launcher *launcher, const gs_windowing *window, direct_run run) {
    static const char *const names[GS_WINDOW_DIMS] = {"TAPS_Z", "TAPS_Y", "TAPS_X"};
    const gs_job *job = &window->fold.job;
    int64_t along[GS_WINDOW_DIMS];
    int64_t count = gs_job_count(job, 0, job->ndim);
    for (int d = 0; d < GS_WINDOW_DIMS; d++) {
        along[d] = window->axes[d].results / (d == GS_WINDOW_DIMS - 1 ? run.run : 1);
        count *= along[d];
        gs_launcher_define(launcher, names[d], is_small(window) ? window->axes[d].taps : 0);
    }
    gs_launcher_define(launcher, "RUN", run.run);
    gs_launcher_define(launcher, "ALIGNMENT", run.alignment);
    launcher->reach = gs_larger(launcher->reach, count);
    const bool is_short = count < gs_launcher_device(launcher)->processors * DIRECT_THREADS / 2;
    const int threads = is_short ? FEW_DIRECT_THREADS : DIRECT_THREADS;
    GS_TRY(gs_launcher_compile(launcher, "window_direct", window->fold.operator_text, threads));
    gs_window_runs runs = {.count = (uint64_t)count};
    for (int d = 0; d < GS_WINDOW_DIMS; d++)
        runs.along[d] = gs_launcher_dimension(launcher, along[d]);
    GS_PASS_COPY(launcher, runs);
    return gs_launcher_add(launcher, gs_ceil_div(count, threads));
}

/* Adds one launch that visits every tap of every window. */
static gs_status add_all_taps(gs_call *call, const gs_windowing *given) {
    gs_windowing window = *given;
    const gs_job *job = &window.fold.job;
    const gs_axis *deep = &window.axes[0];
    const gs_axis *down = &window.axes[1];
    const gs_axis *across = &window.axes[2];
    gs_launcher launcher;
    tiling t;
    gs_window_stack_lines(&window);
    GS_TRY(gs_launcher_start(&launcher, call, job));
    gs_window_describe(&launcher, &window);
    int64_t layers = gs_job_count(job, 0, job->ndim) * deep->results;
    const direct_run run = choose_run(&window);
    if (prefers_direct(&window, run, &launcher.tuning) ||
        !choose_tile(&t, &window, &launcher.tuning))
        return add_direct(&launcher, &window, run);
    int64_t tiles_down = gs_ceil_div(down->results, height_of(&t));
    int64_t tiles_across = gs_ceil_div(across->results, t.across * t.run);
    const gs_window_tiling tiles = {.down = (uint64_t)tiles_down, .across = (uint64_t)tiles_across};
    gs_launcher_define(&launcher, "ACROSS", t.across);
    gs_launcher_define(&launcher, "ROWS", t.rows);
    gs_launcher_define(&launcher, "RUN", t.run);
    gs_launcher_define(&launcher, "STEP_Y", t.step_y);
    gs_launcher_define(&launcher, "STEP_X", t.step_x);
    gs_launcher_define(&launcher, "TAPS_Y", t.taps_y);
    gs_launcher_define(&launcher, "TAPS_X", t.taps_x);
    gs_launcher_define(&launcher, "LAST_Y", (down->taps - 1) % t.taps_y + 1);
    gs_launcher_define(&launcher, "LAST_X", (across->taps - 1) % t.taps_x + 1);
    gs_launcher_define(&launcher, "PIECES", t.taps_y * t.taps_x < gs_window_taps(&window));
    bool is_light = gs_window_taps(&window) <= LIGHT_TAPS &&
                    window.fold.value_size <= GS_REGISTER_BYTES && deep->taps == 1;
    gs_launcher_define(&launcher, "MIN_BLOCKS",
                       gs_ceil_div(launcher.tuning.window_blocks, is_light ? 1 : 3));
    GS_PASS_COPY(&launcher, tiles);
    return gs_launcher_finish(&launcher, "window_tiled", window.fold.operator_text,
                              layers * tiles_down * tiles_across, (int)t.threads);
}

static gs_status add_pass(gs_call *call, const gs_windowing *pass) {
    gs_tuning tuning;
    GS_TRY(gs_tuning_get(&tuning));
    int64_t least = gs_pass_is_along(pass) ? tuning.pool_along_taps : tuning.pool_across_taps;
    return gs_window_taps(pass) < least ? add_all_taps(call, pass)
                                        : gs_cuda_running_pass(call, pass);
}

gs_status gs_cuda_window(gs_call *call, const gs_windowing *window) {
    gs_tuning tuning;
    GS_TRY(gs_tuning_get(&tuning));
    /* A window with only one axis costs nothing more as a pass. */
    int busy = 0;
    for (int d = 0; d < GS_WINDOW_DIMS; d++)
        busy += !gs_axis_is_idle(&window->axes[d]);
    int64_t least = busy > 1 ? gs_larger(tuning.pool_passes_taps, 2)
                             : gs_smaller(tuning.pool_along_taps, tuning.pool_across_taps);
    if (window->weights || !tuning.pool_passes_taps || gs_window_taps(window) < least)
        return add_all_taps(call, window);
    return gs_pool_in_passes(call, window, add_pass);
}
