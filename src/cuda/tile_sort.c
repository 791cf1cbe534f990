/* Plans the tile sort of kernels/common/tile_sort.h, for rows and for segments, and plans merges.
 *
 * The host does not know the lengths of segments. So it launches every pass that one segment of all
 * the elements would need, with grids that fit on the device, and the passes that no segment needs
 * return at once. */
#include "common/tile_sort.h"
#include "base/integer.h"
#include "cuda/sort.h"

enum {
    LONG_LINE = 1 << 23,
    MOST_HELD_BYTES = 32, /* of a key that threads hold by value */
    SMALL_THREADS = 256   /* in a block that lists segments or finds cuts */
};

typedef struct plan {
    gs_call *call;
    const gs_order *order;
    int value_size;
    int lines;     /* GS_ROWS, GS_SEGMENTS or GS_TWO_ARRAYS */
    bool marks;    /* it is a set operation */
    int64_t reach; /* the number of elements */
    int64_t line;  /* the length of a row or a merge, or the mean length of the segments */

    /* choose_sizes sets these. */
    gs_tuning tuning;
    bool has_more_items;
    int64_t items, tile_threads, part_threads;
    int64_t tile, part; /* in elements */
} plan;

static const gs_device_info *device_of(const plan *p) {
    return &p->call->stream->device->info;
}

static bool holds_addresses(const plan *p) {
    return p->order->size > MOST_HELD_BYTES;
}

static int64_t held_bytes(const plan *p) {
    return holds_addresses(p) ? (int)sizeof(void *)
                              : gs_round_up(p->order->size, GS_REGISTER_BYTES);
}

static bool is_checked(const plan *p) {
    return p->order->comparison || p->lines == GS_TWO_ARRAYS;
}

static bool is_numbered(const plan *p) {
    return p->value_size || p->marks;
}

/* Returns the room for gs_shared in held.cuh, which asserts that it is enough. */
static int64_t shared_bytes(const plan *p, int64_t threads) {
    enum { UNUSED_MEMBERS = 32 };
    const int64_t slot = held_bytes(p) + (is_numbered(p) ? (int)sizeof(uint16_t) : 0);
    const int64_t checks = is_checked(p) ? 2 * (int)sizeof(uint32_t) : 0;
    return threads * (p->items * slot + checks) + UNUSED_MEMBERS;
}

/* Values take registers only after the keys have left them, and the numbers too. */
static int64_t items_for(const plan *p, int64_t bytes) {
    return bytes / gs_larger(held_bytes(p), p->value_size / 2) | 1;
}

/* Returns the slots of the team that sorts a line. A team is a power of two of threads. */
static int64_t slots_for(const plan *p, int64_t items) {
    return items * gs_pow2_ceil(gs_ceil_div(gs_larger(p->line, 1), items));
}

/* More items for a thread suit lines of millions, whose time goes into passes. They also suit a
 * line that fits in a tile, if they leave fewer slots empty. */
static bool wants_more_items(const plan *p) {
    const int64_t more = items_for(p, p->tuning.sort_long_bytes);
    if (p->lines == GS_TWO_ARRAYS || p->line > more * p->tuning.sort_tile_threads)
        return p->lines != GS_SEGMENTS && !p->marks && p->line >= LONG_LINE;
    return slots_for(p, more) < slots_for(p, items_for(p, p->tuning.sort_bytes));
}

static void choose_sizes(plan *p) {
    p->has_more_items = wants_more_items(p);
    p->items = items_for(p, p->has_more_items ? p->tuning.sort_long_bytes : p->tuning.sort_bytes);
    p->tile_threads = gs_pow2_floor(p->tuning.sort_tile_threads);
    while (shared_bytes(p, p->tile_threads) > (int64_t)device_of(p)->max_shared_bytes)
        p->tile_threads /= 2;
    p->part_threads = gs_smaller(gs_pow2_floor(p->tuning.sort_pass_threads), p->tile_threads);
    p->tile = p->tile_threads * p->items;
    p->part = p->part_threads * p->items;
}

static gs_status start_plan(plan *p) {
    GS_TRY(gs_tuning_get(&p->tuning));
    choose_sizes(p);
    return GS_OK;
}

/* Compiles one of the kernels that include held.cuh. `resident` is how many of its threads should
 * fit on a multiprocessor, or 0 if it uses no shared memory. */
static gs_status compile(const plan *p, gs_launcher *launcher, const char *name, int64_t threads,
                         int64_t resident) {
    /* A run's length can reach twice the line's, and a grid's stride can pass the end. */
    GS_TRY(gs_launcher_start_keys(launcher, p->call, p->order, resident ? p->value_size : 0,
                                  2 * p->reach + p->tile));
    const int64_t bytes = shared_bytes(p, threads);
    const int64_t fit = (int64_t)device_of(p)->max_shared_bytes / bytes;
    launcher->shared_bytes = resident ? bytes : 0;
    gs_launcher_define(launcher, "ITEMS", p->items);
    gs_launcher_define(launcher, "BY_ADDRESS", holds_addresses(p));
    gs_launcher_define(launcher, "CHECKED", is_checked(p));
    gs_launcher_define(launcher, "NUMBERED", resident && is_numbered(p));
    gs_launcher_define(launcher, "MARKS", resident && p->marks);
    gs_launcher_define(launcher, "SHARED_BYTES", resident ? bytes : INT32_MAX);
    gs_launcher_define(launcher, "MIN_BLOCKS",
                       resident ? gs_clamp(resident / threads, 1, gs_larger(fit, 1)) : 1);
    gs_launcher_define(launcher, "LINES", p->lines);
    gs_launcher_define(launcher, "PART", p->part);
    gs_launcher_define(launcher, "TILE_PARTS", p->tile / p->part);
    return gs_launcher_compile(launcher, name, "", (int)threads);
}

/* Returns the grid of a kernel that loops over at most `most` pieces of segments. */
static int64_t looping_grid(const plan *p, int64_t most) {
    return gs_smaller(most, (int64_t)p->tuning.sort_segment_grid * device_of(p)->processors);
}

/* Returns how many threads of a pass should fit on a multiprocessor. A set operation needs more
 * registers than a merge of pairs, and so do more items. */
static int64_t pass_resident(const plan *p) {
    if (p->marks || p->has_more_items)
        return p->tuning.sort_pair_resident * 3 / 4;
    return p->value_size ? p->tuning.sort_pair_resident : p->tuning.sort_pass_resident;
}

/* Adds the passes over at most `parts` parts. `work` is the gs_work of parts.cuh. */
static gs_status add_passes(const plan *p, const void *work, size_t work_size, int64_t parts,
                            uint32_t passes) {
    const int64_t cuts_in_block = SMALL_THREADS / GS_WARP * (GS_WARP - 1);
    const int64_t cut_bytes = parts * (int)sizeof(gs_cut);
    const int64_t blocks[2] = {gs_ceil_div(parts, cuts_in_block),
                               p->lines == GS_SEGMENTS ? looping_grid(p, parts) : parts};
    gs_launcher halves[2];
    char *cuts;
    GS_TRY(is_checked(p) ? gs_cuda_zeroed_scratch(p->call, cut_bytes, &cuts)
                         : gs_call_scratch(p->call, cut_bytes, &cuts));
    GS_TRY(compile(p, &halves[0], "sort_cuts", SMALL_THREADS, 0));
    GS_TRY(compile(p, &halves[1], "sort_pass", p->part_threads, pass_resident(p)));
    for (uint32_t pass = 0; pass < passes; pass++) {
        for (int half = 0; half < 2; half++) {
            gs_launcher_pass_scalars(&halves[half]);
            gs_launcher_pass(&halves[half], work, work_size);
            GS_PASS_COPY(&halves[half], cuts);
            GS_PASS_COPY(&halves[half], pass);
            GS_TRY(gs_launcher_add(&halves[half], blocks[half]));
        }
    }
    return GS_OK;
}

/* Fills in the buffers of a sort. Keys that are held by address must stay where they are, so in a
 * sort in place they are copied first. */
static gs_status add_buffers(const plan *p, const gs_rows *rows, gs_tile_sort *work) {
    const int64_t count = rows->count * rows->length;
    const int64_t key_bytes = count * p->order->size;
    work->rows = *rows;
    if (holds_addresses(p) && rows->keys == rows->sorted_keys) {
        char *copy;
        GS_TRY(gs_call_scratch(p->call, key_bytes, &copy));
        GS_TRY(gs_cuda_copy_bytes(p->call, copy, rows->keys, (size_t)key_bytes));
        work->rows.keys = copy;
    }
    if (rows->length <= p->tile)
        return GS_OK;
    GS_TRY(gs_call_scratch(p->call, key_bytes, &work->spare_keys));
    return gs_call_scratch(p->call, count * p->value_size, &work->spare_values);
}

static gs_status add_tiles(const plan *p, const gs_tile_sort *work, const gs_segments *segments,
                           uint32_t row_team, int64_t threads, int64_t blocks) {
    gs_launcher launcher;
    GS_TRY(compile(p, &launcher, "sort_tiles", threads, p->tuning.sort_tile_resident));
    gs_launcher_pass_scalars(&launcher);
    GS_PASS_COPY(&launcher, *work);
    GS_PASS_COPY(&launcher, *segments);
    GS_PASS_COPY(&launcher, row_team);
    return gs_launcher_add(&launcher, blocks);
}

static plan plan_of(gs_call *call, const gs_sorting *sorting, int lines) {
    return (plan){.call = call,
                  .order = &sorting->order,
                  .value_size = sorting->value_size,
                  .lines = lines,
                  .reach = sorting->rows.count * sorting->rows.length,
                  .line = sorting->rows.length};
}

int64_t gs_tile_sort_length(gs_call *call, const gs_tuning *tuning, const gs_sorting *sorting) {
    plan p = plan_of(call, sorting, GS_ROWS);
    p.tuning = *tuning;
    choose_sizes(&p);
    return p.tile;
}

gs_status gs_cuda_tile_sort(gs_call *call, const gs_sorting *sorting) {
    const gs_rows *rows = &sorting->rows;
    const gs_segments none = {0};
    plan p = plan_of(call, sorting, GS_ROWS);
    gs_tile_sort work = {0};
    GS_TRY(start_plan(&p));
    GS_TRY(add_buffers(&p, rows, &work));
    if (rows->length <= p.tile) {
        const int64_t team = gs_pow2_ceil(gs_ceil_div(rows->length, p.items));
        const int64_t threads = gs_larger(team, p.part_threads);
        return add_tiles(&p, &work, &none, (uint32_t)team, threads,
                         gs_ceil_div(rows->count, threads / team));
    }
    const int64_t per_row = gs_ceil_div(rows->length, p.tile);
    const int64_t tiles = rows->count * per_row;
    GS_TRY(add_tiles(&p, &work, &none, 0, p.tile_threads, tiles));
    return add_passes(&p, &work, sizeof work, tiles * (p.tile / p.part),
                      gs_passes_for((uint64_t)per_row));
}

/* Makes room in the lists for as many segments of each class as there can be, and adds
 * sort_classes.cu. */
static gs_status add_lists(const plan *p, const gs_segments *segments, gs_sort_lists *lists) {
    const int64_t length = segments->length;
    const uint32_t sizes[] = {(uint32_t)p->items, (uint32_t)p->part, (uint32_t)p->tile};
    for (int c = 0; c < GS_SORT_CLASSES; c++) {
        const int64_t shortest = c ? (p->items << (c - 1)) + 1 : 1;
        lists->starts[c + 1] = lists->starts[c] + gs_smaller(segments->count, length / shortest);
    }
    /* A long segment's last tile may be almost empty. */
    const int64_t longs = gs_smaller(segments->count, length / (p->tile + 1));
    lists->part_room = longs ? (length / p->tile + longs) * (p->tile / p->part) : 0;
    GS_TRY(gs_cuda_zeroed_scratch(p->call, sizeof *lists->census, (char **)&lists->census));
    GS_TRY(gs_call_scratch(p->call, lists->starts[GS_SORT_CLASSES] * (int)sizeof *lists->shorts,
                           (char **)&lists->shorts));
    GS_TRY(gs_call_scratch(p->call, lists->part_room * (int)sizeof *lists->parts,
                           (char **)&lists->parts));
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, p->call, NULL));
    launcher.reach = length + p->tile;
    GS_PASS_COPY(&launcher, *segments);
    GS_PASS_COPY(&launcher, *lists);
    for (int k = 0; k < 3; k++)
        GS_PASS_COPY(&launcher, sizes[k]);
    gs_launcher_pass_outcome(&launcher, true);
    const int64_t blocks = gs_ceil_div(segments->count, (int64_t)SMALL_THREADS * GS_CLASSES_UNROLL);
    return gs_launcher_finish(&launcher, "sort_classes", "", gs_larger(blocks, 1), SMALL_THREADS);
}

gs_status gs_cuda_sort_segments(gs_call *call, const gs_segment_sorting *all) {
    const gs_segments *segments = &all->segments;
    plan p = plan_of(call, &all->sorting, GS_SEGMENTS);
    p.line = segments->length / gs_larger(segments->count, 1);
    gs_tile_sort work = {0};
    GS_TRY(start_plan(&p));
    GS_TRY(add_lists(&p, segments, &work.lists));
    if (!segments->length)
        return GS_OK;
    GS_TRY(add_buffers(&p, &all->sorting.rows, &work));
    /* A piece fills half of its slots, unless it has one thread. Each class may add a block. */
    const int64_t threads =
        gs_smaller(segments->count, segments->length) + 2 * segments->length / p.items;
    GS_TRY(add_tiles(&p, &work, segments, 0, p.tile_threads,
                     looping_grid(&p, threads / p.tile_threads + GS_SORT_CLASSES)));
    if (!work.lists.part_room)
        return GS_OK;
    return add_passes(&p, &work, sizeof work, work.lists.part_room,
                      gs_passes_for((uint64_t)gs_ceil_div(segments->length, p.tile)));
}

gs_status gs_cuda_merge(gs_call *call, const gs_merging *merging) {
    const gs_merge_arrays *arrays = &merging->arrays;
    plan p = {.call = call,
              .order = &merging->order,
              .value_size = merging->value_size,
              .lines = GS_TWO_ARRAYS,
              .marks = arrays->keeps != 0,
              .reach = arrays->a_count + arrays->b_count};
    p.line = p.reach;
    GS_TRY(start_plan(&p));
    return add_passes(&p, arrays, sizeof *arrays, gs_ceil_div(p.reach, p.part), 1);
}
