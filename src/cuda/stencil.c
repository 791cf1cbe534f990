/* Plans kernels/device/stencil.cu, whose opening paragraphs explain boxes and columns. A stencil
 * that does not suit that kernel runs as maps. */
#include "core/stencil.h"

#include "base/integer.h"
#include "common/boundary.h"
#include "common/window_grid.h"
#include "cuda/launch.h"

#include <inttypes.h>

/* Past these the kernel would be slow to compile. A box is measured with one plane of results. */
enum { MAX_COLUMNS = 96, MAX_BOX_CELLS = 2048 };

/* With more planes in a step, their addresses take more registers than their elements. */
enum { MAX_UNROLL = 8, THIN_UNROLL = 2 };

/* The most registers that a thread's elements may take, of the 255 that it can have. */
enum { MAX_REGISTERS = 176 };

/* What a multiprocessor of any supported GPU has. */
enum { PROCESSOR_REGISTERS = 1 << 16, LEAST_PROCESSOR_THREADS = 1024 };

/* Positions are from the thread's first result, and `first` to `last` lie within one pack. */
typedef struct column {
    int field;
    int64_t row, first, last, front, back;
} column;

typedef struct march {
    const gs_stenciling *stencil;
    gs_job job; /* in the kernel's dimensions, and with the fields as its last operands */
    /* The window's axis for each of the kernel's, or -1 if the stencil has no offsets along it. */
    int axes[GS_STENCIL_AXES];
    int64_t least[GS_STENCIL_AXES], most[GS_STENCIL_AXES]; /* from the position of a result */
    int64_t inset[GS_STENCIL_AXES];
    gs_stencil_grid grid;
    int pack, unroll;
    int64_t ahead; /* the planes by which it prefetches */
    int column_count;
    column columns[MAX_COLUMNS];
} march;

static int dimension_of(const march *m, int axis) {
    return m->job.ndim - GS_STENCIL_AXES + axis;
}

static int64_t results_along(const march *m, int axis) {
    return m->job.shape[dimension_of(m, axis)];
}

static const gs_operand *field_operand(const march *m, int field) {
    return &m->job.operands[m->stencil->job.operand_count + field];
}

/* Appends dimension d of `from` to the job, or else one of extent 1 if d is negative. */
static void append_dimension(gs_job *job, const gs_job *from, int d) {
    job->shape[job->ndim] = d < 0 ? 1 : from->shape[d];
    for (int k = 0; k < job->operand_count; k++)
        job->operands[k].strides[job->ndim] = d < 0 ? 0 : from->operands[k].strides[d];
    job->ndim++;
}

/* Copies the stencil's job, and appends the fields to its operands. */
static gs_status join_fields(gs_job *job, gs_arena *arena, const gs_stenciling *stencil) {
    *job = stencil->job;
    job->operands = gs_arena_alloc(arena, (size_t)(job->operand_count + stencil->field_count) *
                                              sizeof(gs_operand));
    GS_TRY(gs_arena_status(arena));
    memcpy(job->operands, stencil->job.operands, (size_t)job->operand_count * sizeof(gs_operand));
    for (int k = 0; k < stencil->field_count; k++)
        job->operands[job->operand_count++] = stencil->fields[k].operand;
    return GS_OK;
}

/* Chooses the axes, and makes the job. The march is along the slowest axis that has offsets. If
 * only the rows have any, it is along the batch, which still puts several loads in flight. */
static gs_status arrange(march *m, gs_arena *arena) {
    const gs_reach *reach = &m->stencil->reach;
    gs_job whole;
    int slowest = 0;
    while (slowest < GS_ALONG && reach->least[slowest] == reach->most[slowest])
        slowest++;
    m->axes[GS_MARCH] = slowest < GS_ALONG ? slowest : -1;
    m->axes[GS_SIDE] = slowest == GS_MARCH ? GS_SIDE : -1;
    m->axes[GS_ALONG] = GS_ALONG;

    GS_TRY(join_fields(&whole, arena, m->stencil));
    GS_TRY(join_fields(&m->job, arena, m->stencil));
    const int first = whole.ndim - GS_WINDOW_DIMS; /* the dimension of the window's axis 0 */
    m->job.ndim = first + slowest;
    gs_job_simplify(&m->job, false);
    for (int axis = slowest < GS_ALONG ? GS_MARCH : GS_SIDE; axis < GS_STENCIL_AXES; axis++)
        append_dimension(&m->job, &whole, m->axes[axis] < 0 ? -1 : first + m->axes[axis]);

    for (int axis = 0; axis < GS_STENCIL_AXES; axis++) {
        const int k = m->axes[axis];
        m->grid.extents[axis] = k < 0 ? results_along(m, axis) : m->stencil->extents[k];
        if (k >= 0) {
            m->inset[axis] = gs_stencil_inset(m->stencil, k);
            m->least[axis] = m->inset[axis] + reach->least[k];
            m->most[axis] = m->inset[axis] + reach->most[k];
        }
    }
    return GS_OK;
}

/* Whether the kernel can run the stencil at all, and would write whole sectors. */
static bool suits(const march *m) {
    const gs_operand *dst = &m->job.operands[0];
    int64_t cells = 1;
    for (int axis = 0; axis < GS_STENCIL_AXES; axis++) {
        cells *= m->most[axis] - m->least[axis] + 1;
        if (cells > MAX_BOX_CELLS ||
            gs_larger(-m->least[axis], m->most[axis]) >= m->grid.extents[axis])
            return false;
    }
    return dst->strides[dimension_of(m, GS_ALONG)] == dst->size;
}

/* Rounds down to a multiple of a power of two. */
static int64_t round_down(int64_t x, int64_t multiple) {
    return x & -multiple;
}

/* Makes some column hold the element `one`. Returns false if there are too many columns. */
static bool cover(march *m, column one) {
    for (column *each = m->columns; each < m->columns + m->column_count; each++) {
        if (each->field != one.field || each->row != one.row ||
            round_down(each->first, m->pack) != round_down(one.first, m->pack))
            continue;
        each->first = gs_smaller(each->first, one.first);
        each->last = gs_larger(each->last, one.last);
        each->front = gs_smaller(each->front, one.front);
        each->back = gs_larger(each->back, one.back);
        return true;
    }
    if (m->column_count == MAX_COLUMNS)
        return false;
    m->columns[m->column_count++] = one;
    return true;
}

static int64_t tap_position(const march *m, const gs_tap *tap, int axis) {
    return m->axes[axis] < 0 ? 0 : m->inset[axis] + tap->offsets[m->axes[axis]];
}

/* Finds the columns that a pack of results reads. Returns false if there are too many. */
static bool find_columns(march *m) {
    m->column_count = 0;
    for (const gs_tap *tap = m->stencil->reach.taps; tap; tap = tap->next) {
        column one = {.row = tap_position(m, tap, GS_SIDE),
                      .front = tap_position(m, tap, GS_MARCH),
                      .back = tap_position(m, tap, GS_MARCH)};
        while (m->stencil->fields[one.field].argument != tap->argument)
            one.field++;
        for (int k = 0; k < m->pack; k++) {
            one.first = tap_position(m, tap, GS_ALONG) + k;
            one.last = one.first;
            if (!cover(m, one))
                return false;
        }
    }
    return true;
}

/* The elements in the shortest aligned access that has all of a column's. */
static int access_count(const column *each) {
    int count = 1;
    while (round_down(each->first, count) != round_down(each->last, count))
        count *= 2;
    return count;
}

/* The registers that hold a thread's elements during a step. */
static int64_t count_registers(const march *m) {
    int64_t registers = 0;
    for (const column *each = m->columns; each < m->columns + m->column_count; each++)
        registers += gs_ceil_div(field_operand(m, each->field)->size, GS_REGISTER_BYTES) *
                     access_count(each) * (each->back - each->front + m->unroll);
    for (int k = 0; k < m->stencil->job.operand_count; k++)
        if (m->job.operands[k].role & GS_READ)
            registers +=
                gs_ceil_div(m->job.operands[k].size, GS_REGISTER_BYTES) * m->pack * m->unroll;
    return registers;
}

/* Whether a plane of results is so small that a warp should take several that are neighbours in
 * memory. Its threads then have one step each, and do not march. */
static bool is_thin(const march *m, const gs_tuning *tuning) {
    return results_along(m, GS_SIDE) * results_along(m, GS_ALONG) * m->job.operands[0].size <
           tuning->stencil_thin_bytes;
}

/* Takes the longest pack that fits in registers, and then the planes for a step. Returns false if
 * none fits, or if a thread would have too little to do. */
static bool choose_step(march *m, const gs_tuning *tuning) {
    const int fast = dimension_of(m, GS_ALONG);
    const int most = m->job.is_costly ? GS_COSTLY_PACK : GS_MAX_ACCESS;
    m->unroll = 1;
    m->pack = gs_pack_width(&m->job, 0, fast, most, true);
    while (!find_columns(m) || count_registers(m) > MAX_REGISTERS) {
        if (m->pack == 1)
            return false;
        m->pack /= 2;
    }
    const int64_t bytes = gs_larger(gs_pack_bytes(&m->job, fast, m->pack, GS_READ), 1);
    m->unroll = (int)gs_clamp(tuning->stencil_bytes / bytes, 1,
                              m->job.is_costly ? most / m->pack : MAX_UNROLL);
    m->unroll = (int)gs_smaller(m->unroll, results_along(m, GS_MARCH));
    if (is_thin(m, tuning))
        m->unroll = (int)gs_smaller(m->unroll, THIN_UNROLL);
    while (m->unroll > 1 && count_registers(m) > tuning->stencil_registers)
        m->unroll--;
    if (m->unroll * bytes < tuning->stencil_ahead_bytes && !is_thin(m, tuning))
        m->ahead = gs_ceil_div(tuning->stencil_ahead_bytes, bytes);
    return m->pack > 1 || results_along(m, GS_MARCH) > 1;
}

/* The blocks that should fit on a multiprocessor. Left to itself, the compiler computes all of a
 * step's addresses first, and so takes registers that would serve more threads. */
static int64_t count_blocks(const march *m, const gs_tuning *tuning) {
    const int64_t registers = count_registers(m) + tuning->stencil_spare_registers;
    const int64_t threads = gs_smaller(PROCESSOR_REGISTERS / registers, LEAST_PROCESSOR_THREADS);
    return m->job.is_costly ? 1 : gs_larger(threads / tuning->stencil_threads, 1);
}

/* Sets the grid, defines its tile, and returns the number of threads. */
static int64_t divide(march *m, gs_launcher *launcher) {
    const gs_tuning *tuning = &launcher->tuning;
    const int64_t packs = gs_ceil_div(results_along(m, GS_ALONG), m->pack);
    const int64_t rows = results_along(m, GS_SIDE);
    const int64_t planes = results_along(m, GS_MARCH);

    /* If threads share no rows they need no tile, and then none is idle at the end of a row. */
    int64_t across = 1;
    int64_t down = 1;
    if (m->least[GS_SIDE] < m->most[GS_SIDE]) {
        across = gs_smaller(gs_pow2_ceil(packs),
                            gs_smaller(tuning->stencil_row_threads, tuning->stencil_threads));
        down = gs_smaller(gs_pow2_ceil(rows), tuning->stencil_threads / across);
    }
    m->grid.across = (uint64_t)gs_ceil_div(packs, across);
    m->grid.down = (uint64_t)gs_ceil_div(rows, down);
    const int64_t tiles = gs_job_count(&m->job, 0, dimension_of(m, GS_MARCH)) *
                          (int64_t)(m->grid.across * m->grid.down);

    /* Each chunk loads the planes that overlap the next, so it should be long in proportion to
     * those. But there must be enough chunks to fill the device several times. */
    const int64_t overlap = m->most[GS_MARCH] - m->least[GS_MARCH];
    const int64_t wanted = (int64_t)gs_launcher_device(launcher)->processors *
                           tuning->stencil_least_blocks * tuning->stencil_threads;
    const int64_t chunks =
        gs_larger(gs_ceil_div(planes, gs_larger(overlap * tuning->stencil_chunk, m->unroll)),
                  wanted / (tiles * across * down));
    m->grid.chunk_planes = (uint64_t)gs_round_up(gs_ceil_div(planes, chunks), m->unroll);
    if (is_thin(m, tuning))
        m->grid.chunk_planes = (uint64_t)m->unroll;
    m->grid.chunks = (uint64_t)gs_ceil_div(planes, (int64_t)m->grid.chunk_planes);
    m->grid.tiles = (uint64_t)tiles * m->grid.chunks;
    gs_launcher_define(launcher, "ACROSS", across);
    gs_launcher_define(launcher, "DOWN", down);
    return (int64_t)m->grid.tiles * across * down;
}

/* Defines GS_BOXES, and notes how far the kernel reaches into the fields. */
static void define_fields(const march *m, gs_launcher *launcher) {
    gs_text_add(&launcher->prelude, "#define GS_BOXES(X)");
    for (int k = 0; k < m->stencil->field_count; k++) {
        const gs_operand *field = field_operand(m, k);
        int64_t bytes = 0;
        for (int axis = 0; axis < GS_STENCIL_AXES; axis++) {
            bytes += field->strides[dimension_of(m, axis)] * m->grid.extents[axis];
            launcher->reach = gs_larger(launcher->reach, m->grid.extents[axis]);
        }
        launcher->reach = gs_larger(launcher->reach, bytes);
        gs_text_format(&launcher->prelude, " X(%d, %d, %d)", m->stencil->fields[k].argument,
                       (int)(field - m->job.operands),
                       (int)(field->strides[dimension_of(m, GS_ALONG)] / field->size));
    }
    gs_text_add(&launcher->prelude, "\n");
}

/* Defines the box and its columns, and gives the job's text what neighbour.h needs. */
static void define_box(march *m, gs_launcher *launcher) {
    int64_t left = m->least[GS_ALONG];
    int64_t right = m->most[GS_ALONG] + m->pack;
    for (const column *each = m->columns; each < m->columns + m->column_count; each++) {
        const int count = access_count(each);
        left = gs_smaller(left, round_down(each->first, count));
        right = gs_larger(right, round_down(each->first, count) + count);
    }
    const int64_t front = m->least[GS_MARCH];
    const int64_t top = m->least[GS_SIDE];
    const int64_t height = m->most[GS_SIDE] - top + 1;
    const int64_t width = right - left;
    gs_launcher_define(launcher, "BOX_DEPTH", m->most[GS_MARCH] - front + m->unroll);
    gs_launcher_define(launcher, "BOX_HEIGHT", height);
    gs_launcher_define(launcher, "BOX_WIDTH", width);
    gs_launcher_define(launcher, "BOX_FRONT", front);
    gs_launcher_define(launcher, "BOX_TOP", top);
    gs_launcher_define(launcher, "BOX_LEFT", left);
    gs_launcher_define(launcher, "BOX_CENTER",
                       ((m->inset[GS_MARCH] - front) * height + m->inset[GS_SIDE] - top) * width +
                           m->inset[GS_ALONG] - left);

    gs_text_add(&launcher->prelude, "#define GS_COLUMNS(X)");
    for (const column *each = m->columns; each < m->columns + m->column_count; each++) {
        const gs_operand *field = field_operand(m, each->field);
        const int fast = dimension_of(m, GS_ALONG);
        const int count = access_count(each);
        gs_text_format(&launcher->prelude, " X(%d, %d, %d, %d, %d, %d, %d)",
                       m->stencil->fields[each->field].argument, (int)(each->row - top),
                       (int)(round_down(each->first, count) - left), count,
                       gs_pack_alignment(&m->job, field, fast, field->strides[fast] ? count : 1),
                       (int)(each->front - front), (int)(each->back - front));
    }
    gs_text_add(&launcher->prelude, "\n");

    /* Without a side axis the height is 1, so the box has the same strides for a march along y. */
    m->job.element = gs_format(&launcher->call->arena,
                               "#define GS_BOUNDARY %d\n#define GS_BOX_Z %" PRId64
                               "\n#define GS_BOX_Y %" PRId64 "\n%s",
                               m->stencil->boundary, height * width, width, m->job.element);
}

gs_status gs_cuda_stencil(gs_call *call, const gs_stenciling *stencil) {
    march m = {.stencil = stencil};
    gs_launcher launcher;
    if (stencil->reach.is_computed || !stencil->reach.rank)
        return gs_stencil_as_maps(call, stencil);
    GS_TRY(arrange(&m, &call->arena));
    GS_TRY(gs_launcher_start(&launcher, call, &m.job));
    const gs_tuning *tuning = &launcher.tuning;
    if (!tuning->stencil_marches || !suits(&m) || !choose_step(&m, tuning))
        return gs_stencil_as_maps(call, stencil);

    const int64_t threads = divide(&m, &launcher);
    launcher.reach = threads;
    define_fields(&m, &launcher);
    define_box(&m, &launcher);
    /* The kernel loads the fields itself, so they are left out of GS_OPERANDS. */
    m.job.operand_count -= stencil->field_count;
    gs_launcher_operands(&launcher, dimension_of(&m, GS_ALONG), m.pack, false);
    m.job.operand_count += stencil->field_count;
    gs_launcher_define(&launcher, "UNROLL", m.unroll);
    gs_launcher_define(&launcher, "PREFETCH_PLANES", m.ahead);
    gs_launcher_define(&launcher, "MIN_BLOCKS", count_blocks(&m, tuning));
    gs_launcher_pass_scalars(&launcher);
    GS_PASS_COPY(&launcher, m.grid);
    return gs_launcher_finish(&launcher, "stencil", "",
                              gs_ceil_div(threads, tuning->stencil_threads),
                              tuning->stencil_threads);
}
