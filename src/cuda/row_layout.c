/* Chooses the layout of a row program; see row_layout.h.
 *
 * The aim is to read a row once. So a team grows with its row, from one thread to a block and then
 * to a cluster, until its registers hold the row. An H100's multiprocessor has more bytes of
 * registers than of shared memory, so there is no stage in shared memory. */
#include "cuda/row_layout.h"

#include "base/integer.h"

enum {
    MAX_ELEMENTS = 32,        /* that a thread holds. Its code is compiled once for each. */
    COSTLY_ELEMENTS = 8,      /* the same, if that code is long */
    INPUT_FOR_A_PARTIAL = 64, /* bytes for each byte, which keeps partials under 2% of the input */
    CLUSTER_CAPABILITY = 90
};

bool gs_row_is_shared(const gs_row_program *program, const gs_operand *operand) {
    for (int d = 0; d < program->kept; d++)
        if (operand->strides[d])
            return false;
    return gs_job_count(&program->job, 0, program->kept) > 1;
}

/* Whether operand k is an array that varies along the row. */
static bool is_walked(const gs_row_program *program, int k) {
    return program->symbols[k].varies && program->job.operands[k].role != GS_INDEX;
}

/* Whether it also has its own elements for each row, which therefore come from DRAM. */
static bool is_streamed(const gs_row_program *program, int k) {
    return is_walked(program, k) && !gs_row_is_shared(program, &program->job.operands[k]);
}

/* ---- Packs */

int gs_row_alignment(const gs_row_layout *layout, const gs_operand *operand) {
    const gs_job *job = &layout->program->job;
    const int fast = job->ndim - 1;
    if (!operand->strides[fast] || layout->skewed_by == GS_ROW_NONE)
        return gs_pack_alignment(job, operand, fast, operand->strides[fast] ? layout->pack : 1);
    /* Packs start where the leader is aligned, so what counts is the distance from that. */
    const gs_operand *leader = &job->operands[layout->skewed_by];
    gs_operand relative = *operand;
    relative.data =
        (char *)((intptr_t)operand->data - (intptr_t)leader->data / leader->size * operand->size);
    for (int d = 0; d < fast; d++)
        relative.strides[d] -= leader->strides[d] / leader->size * operand->size;
    return gs_pack_alignment(job, &relative, fast, layout->pack);
}

/* Whether every pack of the streamed operands moves in one access, with no skew. */
static bool is_aligned(const gs_row_program *program, int pack) {
    const gs_job *job = &program->job;
    const int fast = job->ndim - 1;
    for (int k = 0; k < job->operand_count; k++)
        if (is_streamed(program, k) && job->operands[k].strides[fast] &&
            gs_pack_alignment(job, &job->operands[k], fast, pack) != pack * job->operands[k].size)
            return false;
    return job->shape[fast] % pack == 0;
}

static void choose_pack(gs_row_layout *layout, const gs_tuning *tuning, int64_t most) {
    const gs_row_program *program = layout->program;
    const gs_job *job = &program->job;
    const int fast = job->ndim - 1;
    int leader = GS_ROW_NONE;
    layout->pack = 1;
    for (int k = 0; k < job->operand_count; k++) {
        const gs_operand *operand = &job->operands[k];
        if (!is_walked(program, k) || !operand->strides[fast])
            continue;
        if (operand->strides[fast] != operand->size)
            return;
        if (!is_streamed(program, k))
            continue;
        if (gs_pack_alignment(job, operand, fast, 1) != operand->size)
            return;
        most = gs_smaller(most, GS_MAX_ACCESS / operand->size);
        /* Unaligned stores cost more than unaligned loads, so an output leads if there is one. */
        if (leader == GS_ROW_NONE || (operand->role & GS_WRITE))
            leader = k;
    }
    if (leader == GS_ROW_NONE || program->across)
        return;
    layout->pack = (int)gs_pow2_floor(most);
    if (!is_aligned(program, layout->pack) && program->kept == fast &&
        program->length / layout->pack >= tuning->rows_skewed_packs)
        layout->skewed_by = leader;
    while (layout->skewed_by == GS_ROW_NONE && !is_aligned(program, layout->pack) &&
           layout->pack > 1)
        layout->pack /= 2;
}

/* ---- Teams */

/* What one element of a row costs. */
typedef struct costs {
    int passes;
    int64_t moved;    /* the bytes that come from DRAM, or go there if that is more */
    int64_t smallest; /* the size of the smallest streamed operand */
    int64_t held;     /* the most bytes of registers that it takes at the end of a pass */
} costs;

static int64_t count_held_bytes(const gs_row_program *program, int phase) {
    const uint64_t so_far = gs_phase_bit(phase) | (gs_phase_bit(phase) - 1);
    int64_t bytes = 0;
    for (int k = 0; k < program->symbol_count; k++) {
        const gs_row_symbol *symbol = &program->symbols[k];
        if (symbol->varies && ((symbol->loads | symbol->stores) & so_far) &&
            (symbol->loads & ~so_far))
            bytes += gs_larger(symbol->size, GS_REGISTER_BYTES);
    }
    return bytes;
}

static costs count_costs(const gs_row_program *program) {
    costs cost = {.smallest = GS_MAX_ACCESS, .held = GS_REGISTER_BYTES};
    int64_t read = 0;
    int64_t written = 0;
    for (int k = 0; k < program->job.operand_count; k++) {
        const gs_operand *operand = &program->job.operands[k];
        if (is_streamed(program, k)) {
            read += operand->role & GS_READ ? operand->size : 0;
            written += operand->role & GS_WRITE ? operand->size : 0;
            cost.smallest = gs_smaller(cost.smallest, operand->size);
        }
    }
    cost.moved = gs_larger(gs_larger(read, written), 1);
    cost.held = gs_larger(cost.held, cost.moved);
    for (int step = 0; step < program->step_count; step++) {
        cost.passes += program->steps[step].has_pass;
        cost.held = gs_larger(cost.held, count_held_bytes(program, gs_pass_phase_of(step)));
    }
    return cost;
}

/* The most rows side by side whose totals fit in shared memory. */
static int64_t count_most_x(const gs_row_program *program) {
    enum { MOST_TOTALS = 32 + 8 }; /* of each fold: one for each warp and each block */
    int64_t bytes = 1;
    for (int k = 0; k < program->fold_count; k++)
        bytes += MOST_TOTALS * gs_dtypes[program->folds[k].dtype].size;
    return gs_smaller(gs_pow2_floor(GS_MAX_STATIC_SHARED / bytes), GS_WARP);
}

/* The fewest threads in a team that read whole sectors together. */
static int64_t count_least_team(const gs_row_layout *layout, const gs_tuning *tuning, costs cost,
                                int64_t packs) {
    /* A row that fits in one sector goes to one thread, whose later loads hit in L1. */
    if (layout->program->across || layout->program->length * cost.smallest <= GS_SECTOR_BYTES)
        return 1;
    int64_t lanes = gs_smaller(tuning->rows_run_bytes / (layout->pack * cost.smallest), GS_WARP);
    return gs_pow2_floor(gs_smaller(lanes, packs / 2));
}

/* Chooses the team that holds a row of `packs` packs, with `usual` to `most` for each thread. It
 * has at most `threads` threads in each of `blocks` blocks. Returns false if there is none. */
static bool hold(gs_row_layout *layout, int64_t packs, int64_t usual, int64_t most, int64_t threads,
                 int64_t blocks) {
    const int64_t most_y = gs_pow2_floor(threads / layout->x);
    layout->y = gs_smaller(gs_pow2_ceil(gs_ceil_div(packs, usual)), most_y);
    layout->cluster = gs_ceil_div(packs, layout->y * most);
    return layout->cluster <= blocks;
}

/* Tries small blocks before large ones, and then fewer rows side by side. */
static bool choose_holders(gs_row_layout *layout, const gs_launcher *launcher, costs cost,
                           int64_t packs, int64_t usual, int64_t most) {
    const gs_tuning *tuning = &launcher->tuning;
    const gs_row_program *program = layout->program;
    /* A program with a single pass reads its rows once in any case. */
    if (cost.passes <= 1)
        return hold(layout, packs, usual, most, tuning->rows_threads, 1);
    /* One large block is better than a small one whose registers are full. */
    if (layout->x == 1 && hold(layout, packs, usual, usual, tuning->rows_most_threads, 1))
        return true;
    const bool has_clusters = gs_launcher_device(launcher)->capability >= CLUSTER_CAPABILITY &&
                              program->fold_count > 0 && !program->has_loops;
    const int64_t blocks = has_clusters ? tuning->rows_cluster : 1;
    const int64_t least_x =
        gs_smaller(layout->x, gs_pow2_floor(tuning->rows_run_bytes / cost.smallest));
    const int64_t sizes[] = {tuning->rows_threads, tuning->rows_most_threads};
    const int64_t widest = layout->x;
    /* Blocks of half the size can be better filled, if the cluster has room for enough of them. */
    if (widest == 1 && hold(layout, packs, usual, most, sizes[0] / 2, blocks) &&
        layout->cluster > 1 && layout->cluster % 2)
        return true;
    for (size_t k = 0; k < GS_LENGTH(sizes); k++)
        for (layout->x = widest; layout->x >= least_x; layout->x /= 2)
            if (hold(layout, packs, usual, most, sizes[k], blocks))
                return true;
    layout->x = widest;
    return false;
}

static void choose_chunks(gs_row_layout *layout, const gs_tuning *tuning, costs cost) {
    const gs_row_program *program = layout->program;
    gs_row_extent *extent = &layout->extent;
    int64_t partials = gs_larger(program->fold_count, 1) * layout->partial_bytes;
    int64_t most = gs_smaller((int64_t)extent->tiles,
                              program->length * cost.moved / (INPUT_FOR_A_PARTIAL * partials));
    int64_t chunks = gs_smaller(gs_ceil_div(tuning->rows_blocks, extent->groups), most);
    /* The host cannot know how often a loop goes round, so it cannot launch its passes. */
    if (chunks > 1 && !program->has_loops) {
        layout->mode = GS_ROW_SPLIT;
        extent->chunks = (uint32_t)chunks;
    }
}

gs_row_layout gs_row_choose_layout(const gs_row_program *program, const gs_launcher *launcher) {
    const gs_tuning *tuning = &launcher->tuning;
    const gs_job *job = &program->job;
    const costs cost = count_costs(program);
    const int64_t rows = gs_job_count(job, 0, program->kept);
    gs_row_layout layout = {
        .program = program, .skewed_by = GS_ROW_NONE, .x = 1, .element_bytes = cost.moved};
    for (int k = 0; k < program->fold_count; k++)
        layout.partial_bytes =
            gs_larger(layout.partial_bytes, gs_dtypes[program->folds[k].dtype].size);
    layout.partial_bytes = gs_larger(layout.partial_bytes, 1);
    if (program->across)
        layout.x = gs_smaller(gs_pow2_ceil(job->shape[program->kept - 1]), count_most_x(program));

    const int64_t elements = gs_clamp(tuning->rows_held_bytes / cost.held, 1,
                                      job->is_costly ? COSTLY_ELEMENTS : MAX_ELEMENTS);
    choose_pack(&layout, tuning, elements);
    const int64_t most = elements / layout.pack;
    const int64_t usual = gs_clamp(tuning->rows_bytes / (cost.moved * layout.pack), 1, most);
    const int64_t skew = layout.skewed_by == GS_ROW_NONE ? 0 : layout.pack - 1;
    const int64_t packs =
        cost.passes ? gs_ceil_div(gs_larger(program->length, 1) + skew, layout.pack) : 1;

    if (choose_holders(&layout, launcher, cost, packs, usual, most)) {
        layout.y = gs_larger(layout.y, count_least_team(&layout, tuning, cost, packs));
        layout.unroll = gs_ceil_div(packs, layout.y * layout.cluster);
        layout.full_packs =
            gs_smaller(program->length / (layout.y * layout.cluster * layout.pack), layout.unroll);
    } else {
        layout.mode = GS_ROW_STREAMED;
        layout.y = gs_pow2_floor(tuning->rows_threads) / layout.x;
        layout.cluster = 1;
        layout.unroll = usual;
    }
    layout.threads = layout.x * layout.y > GS_WARP ? layout.x * layout.y
                                                   : gs_pow2_floor(tuning->rows_small_threads);
    layout.extent = (gs_row_extent){
        .rows = (uint64_t)rows,
        .length = (uint64_t)program->length,
        .tiles = (uint64_t)gs_ceil_div(packs, layout.y * layout.cluster * layout.unroll),
        .groups = (uint32_t)gs_smaller(gs_ceil_div(rows, layout.threads / layout.y), UINT32_MAX),
        .chunks = 1};
    if (layout.mode == GS_ROW_STREAMED)
        choose_chunks(&layout, tuning, cost);
    return layout;
}
