/* Plans kernels/device/window_tiled.cu and window_direct.cu. */
#include "base/integer.h"
#include "cuda/launch.h"

enum { MAX_SHARED_BYTES = 44 << 10, MAX_STEP = 4, DIRECT_THREADS = 256 };

/* The most taps in a piece of a window, which is compiled as straight code. */
enum { MAX_LINE_TAPS = 64, MAX_SQUARE_SIDE = 9 };

/* With no more than this, a thread needs few enough registers for a full multiprocessor. */
enum { LIGHT_TAPS = 32 };

typedef struct tiling {
    int64_t threads, across, rows, run, taps_y, taps_x, step_y, step_x;
} tiling;

static int64_t height_of(const tiling *t) {
    return t->threads / t->across * t->rows;
}

static int64_t shared_cells(const tiling *t) {
    return ((height_of(t) - 1) * t->step_y + t->taps_y) *
               ((t->across * t->run - 1) * t->step_x + t->taps_x) +
           t->taps_y * t->taps_x + 3 + (t->run > 1 ? t->threads * t->run : 0);
}

/* Pieces are as equal as they can be. */
static int64_t piece_of(int64_t taps, int64_t most) {
    return gs_ceil_div(taps, gs_ceil_div(taps, most));
}

/* False if no tile suits. A window of one line gives each thread a run, and any other a column. */
static bool choose_tile(tiling *t, const gs_windowing *window, const gs_tuning *tuning) {
    const gs_axis *down = &window->axes[1];
    const gs_axis *across = &window->axes[2];
    int64_t size = gs_larger(window->fold.value_size, 4);
    int64_t most = gs_smaller(MAX_LINE_TAPS * 4 / size, tuning->window_threads);
    *t = (tiling){tuning->window_threads, 1, 1, 1, .step_y = down->step, .step_x = across->step};
    if (down->step > MAX_STEP || across->step > MAX_STEP)
        return false;
    t->taps_x = piece_of(across->taps, down->taps == 1 ? most : gs_smaller(MAX_SQUARE_SIDE, most));
    t->taps_y =
        piece_of(down->taps, gs_smaller(gs_larger(most / t->taps_x, size > 4 ? 1 : MAX_SQUARE_SIDE),
                                        t->threads / t->taps_x));
    int64_t *own = down->taps == 1 ? &t->run : &t->rows;
    *own = (down->taps == 1 ? tuning->window_run : tuning->window_rows) * 4 / size /
           (t->step_y * t->step_x);
    for (;; *own -= 2) {
        *own = gs_larger(*own, 1) | (down->taps == 1);
        t->across =
            gs_smaller(gs_pow2_ceil(gs_ceil_div(across->results, t->run)),
                       down->taps == 1 ? t->threads : gs_smaller(tuning->window_width, t->threads));
        /* One kernel serves all lengths of a single line. */
        t->across = down->results == 1 ? t->threads : t->across;
        if (shared_cells(t) * size <= MAX_SHARED_BYTES)
            break;
        if (*own == 1)
            return false;
    }
    int64_t covered =
        gs_round_up(down->results, height_of(t)) * gs_round_up(across->results, t->across * t->run);
    return covered / 4 <= down->results * across->results;
}

/* A single line for each member of the batch makes the batch's last dimension the lines. */
static void fold_batch(gs_windowing *window, gs_operand operands[2]) {
    gs_job *job = &window->fold.job;
    gs_axis *down = &window->axes[1];
    int last = job->ndim - 1;
    job->operands = memcpy(operands, job->operands, 2 * sizeof *operands);
    if (down->extent > 1 || down->results > 1 || down->taps > 1 || down->origin)
        return;
    *down = (gs_axis){job->shape[last],          job->shape[last],         1, 1, 0,
                      operands[1].strides[last], operands[0].strides[last]};
    job->shape[last] = 1;
}

static void describe(gs_launcher *launcher, const gs_windowing *window) {
    struct {
        gs_axis axes[3];
        const char *weights;
    } parameter = {.weights = window->weights};
    int64_t src_bytes = 0;
    int64_t dst_bytes = 0;
    for (int d = 0; d < 3; d++) {
        const gs_axis *axis = memcpy(&parameter.axes[d], &window->axes[d], sizeof *axis);
        src_bytes += gs_magnitude(axis->src_stride) * axis->extent;
        dst_bytes += gs_magnitude(axis->dst_stride) * axis->results;
        launcher->reach =
            gs_larger(launcher->reach, axis->extent + 2 * axis->taps + gs_magnitude(axis->origin));
    }
    launcher->reach = gs_larger(gs_larger(launcher->reach, gs_window_taps(window)),
                                gs_larger(src_bytes, dst_bytes));
    gs_launcher_define(launcher, "BOUNDARY", gs_larger(window->boundary, 1));
    gs_launcher_define(launcher, "WEIGHTED", window->weights != NULL);
    gs_launcher_define(launcher, "CONJUGATES", window->conjugates);
    gs_launcher_define(launcher, "MEAN", window->is_mean);
    gs_launcher_define(launcher, "PARTS",
                       1 + (gs_kind_of(window->fold.value_dtype) == GS_KIND_COMPLEX));
    gs_launcher_pass(launcher, &parameter, sizeof parameter);
}

gs_status gs_cuda_window(gs_call *call, const gs_windowing *given) {
    gs_windowing window = *given;
    gs_operand operands[2];
    const gs_job *job = &window.fold.job;
    const gs_axis *deep = &window.axes[0];
    const gs_axis *down = &window.axes[1];
    const gs_axis *across = &window.axes[2];
    gs_launcher launcher;
    tiling t;
    fold_batch(&window, operands);
    GS_TRY(gs_launcher_start(&launcher, call, job));
    describe(&launcher, &window);
    int64_t layers = gs_job_count(job, 0, job->ndim) * deep->results;
    if (!choose_tile(&t, &window, &launcher.tuning)) {
        int64_t count = layers * down->results * across->results;
        launcher.reach = gs_larger(launcher.reach, count);
        gs_launcher_pass(&launcher, &count, sizeof count);
        return gs_launcher_finish(&launcher, "window_direct", window.fold.operator_text,
                                  gs_ceil_div(count, DIRECT_THREADS), DIRECT_THREADS);
    }
    int64_t tiles[] = {gs_ceil_div(down->results, height_of(&t)),
                       gs_ceil_div(across->results, t.across * t.run)};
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
    bool is_light =
        gs_window_taps(&window) <= LIGHT_TAPS && window.fold.value_size <= 4 && deep->taps == 1;
    gs_launcher_define(&launcher, "BLOCKS",
                       gs_ceil_div(launcher.tuning.window_blocks, is_light ? 1 : 3));
    gs_launcher_pass(&launcher, tiles, sizeof tiles);
    return gs_launcher_finish(&launcher, "window_tiled", window.fold.operator_text,
                              layers * tiles[0] * tiles[1], (int)t.threads);
}
