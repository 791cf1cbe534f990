/* Plans kernels/device/join.cu and join_flat.cu, with a launch for every GS_JOIN_PARTS parts. The
 * table of parts is a parameter, so nothing is copied to the device beforehand. */
#include "base/integer.h"
#include "core/joining.h"
#include "cuda/launch.h"

enum { MOST_ITEMS = 8, SPREAD_THREADS = 1024 };

static int64_t row_bytes(const gs_join_part *part) {
    return part[1].start - part->start;
}

/* Returns the size of the table for this many parts. A launch is quicker with a small one. */
static int64_t room_for(int64_t count) {
    enum { FEW = 4, SOME = 16 };
    return count <= FEW ? FEW : count <= SOME ? SOME : GS_JOIN_PARTS;
}

/* Returns the widest word that is aligned in the destination and in all these parts. */
static int64_t choose_word(const gs_joining *joining, const gs_join_part *parts, int64_t count) {
    const uint64_t has_rows = joining->rows > 1;
    uint64_t bits = (uintptr_t)(joining->dst + parts->start) |
                    has_rows * (uint64_t)joining->row_stride | GS_MAX_ACCESS;
    for (const gs_join_part *part = parts; part < parts + count; part++) {
        bits |= (uintptr_t)part->data | has_rows * (uint64_t)part->row_stride |
                (uint64_t)row_bytes(part);
        if (part->col_stride != joining->size)
            bits |= (uint64_t)joining->size;
    }
    return gs_lowest_bit(bits);
}

static gs_status add_launch(gs_call *call, const gs_joining *joining, const gs_join_part *parts,
                            uint32_t count) {
    const int64_t word = choose_word(joining, parts, count);
    const int64_t bytes = parts[count].start - parts->start;
    gs_operand operands[] = {
        {.data = joining->dst + parts->start,
         .role = GS_WRITE,
         .strides = {joining->row_stride, word}},
        {.role = GS_INDEX, .strides = {1, 0}},
        {.role = GS_INDEX, .strides = {0, word}},
    };
    gs_job job = {.ndim = 2,
                  .shape = {joining->rows, bytes / word},
                  .operand_count = sizeof operands / sizeof *operands,
                  .operands = operands};
    gs_job_simplify(&job, false);
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, &job));
    gs_join_part table[GS_JOIN_PARTS] = {0};
    for (uint32_t k = 0; k < count; k++) {
        gs_join_part *part = &table[k];
        *part = parts[k];
        part->start -= parts->start;
        if (part->col_stride == joining->size)
            part->col_stride = word;
        const int64_t reach = gs_magnitude(part->row_stride) * (joining->rows - 1) +
                              gs_magnitude(part->col_stride) * (row_bytes(&parts[k]) / word - 1);
        launcher.reach = gs_larger(launcher.reach, reach);
    }
    const gs_tuning *tuning = &launcher.tuning;
    const int64_t points = gs_job_count(&job, 0, job.ndim);
    const int64_t processors = gs_launcher_device(&launcher)->processors;
    /* A small job is spread over all the multiprocessors. */
    const int64_t spread = gs_pow2_floor(points / (processors * SPREAD_THREADS));
    const int64_t items = gs_clamp(gs_smaller(tuning->join_bytes / word, spread), 1, MOST_ITEMS);
    const int64_t room = room_for(count);
    const int64_t tiles = gs_ceil_div(points, tuning->join_threads * items);
    const int64_t most = processors * tuning->join_blocks;
    gs_launcher_define(&launcher, "WORD", word);
    gs_launcher_define(&launcher, "ITEMS", items);
    GS_PASS_COPY(&launcher, points);
    gs_launcher_define(&launcher, "PARTS", room);
    gs_launcher_pass(&launcher, table, (size_t)room * sizeof *table);
    GS_PASS_COPY(&launcher, count);
    return gs_launcher_finish(&launcher, "join", "", gs_smaller(tiles, most), tuning->join_threads);
}

static gs_status add_flat_launch(gs_call *call, const gs_joining *joining,
                                 const gs_join_part *parts, uint32_t count) {
    enum { THREADS = 256, ITEMS = 2, TILE_BYTES = THREADS * ITEMS * GS_MAX_ACCESS };
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, NULL));
    const int64_t room = room_for(count);
    gs_flat_part table[GS_JOIN_PARTS];
    int64_t blocks = 0;
    for (uint32_t k = 0; k < room; k++) {
        table[k] = (gs_flat_part){.first_block = (uint64_t)blocks};
        if (k >= count)
            continue;
        table[k].to = joining->dst + parts[k].start;
        table[k].from = parts[k].data;
        table[k].bytes = (uint64_t)row_bytes(&parts[k]);
        blocks += gs_ceil_div(row_bytes(&parts[k]), TILE_BYTES);
    }
    gs_launcher_define(&launcher, "PARTS", room);
    gs_launcher_define(&launcher, "ITEMS", ITEMS);
    gs_launcher_pass(&launcher, table, (size_t)room * sizeof *table);
    return gs_launcher_finish(&launcher, "join_flat", "", blocks, THREADS);
}

/* Whether each of these parts is one copy of bytes. */
static bool are_flat(const gs_joining *joining, const gs_join_part *parts, uint32_t count) {
    for (uint32_t k = 0; k < count; k++)
        if (parts[k].col_stride != joining->size)
            return false;
    return joining->rows == 1;
}

gs_status gs_cuda_join(gs_call *call, const gs_joining *joining) {
    for (int64_t first = 0; first < joining->count; first += GS_JOIN_PARTS) {
        const gs_join_part *parts = joining->parts + first;
        const uint32_t count = (uint32_t)gs_smaller(joining->count - first, GS_JOIN_PARTS);
        GS_TRY(are_flat(joining, parts, count) ? add_flat_launch(call, joining, parts, count)
                                               : add_launch(call, joining, parts, count));
    }
    return GS_OK;
}
