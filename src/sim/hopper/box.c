/* Turning the box of a tensor copy into ranges of bytes.
 *
 * A box is a list of *rows*, each a run of elements along dimension 0. In shared memory they follow
 * one another, each at least a span after the last unless the tensor is interleaved, and are then
 * swizzled. In a tiled box the rows go through the other dimensions as nested loops do. In an
 * im2col box each row is a pixel, and they go through a window of an image, and on into the next
 * image.
 *
 * Elements outside the tensor are filled by a load, and left out by a store. But a store writes
 * whole units, so on an H100 it overruns a row of the tensor that ends within one. */
#include "sim/hopper/box.h"

#include "base/integer.h"
#include "sim/async/issue.h"
#include "sim/hopper/swizzle.h"

static uint32_t count_along(const sim_tensor_map *map, uint32_t d) {
    return (uint32_t)gs_ceil_div(map->box[d], map->steps[d]);
}

static uint64_t count_rows(const sim_tensor_map *map) {
    uint64_t rows = 1;
    for (uint32_t d = 1; d < map->rank; d++)
        rows *= count_along(map, d);
    return map->is_im2col ? map->pixels : rows;
}

static uint32_t row_bytes(const sim_tensor_map *map) {
    return count_along(map, 0) * (uint32_t)map->strides[0];
}

uint64_t sim_box_bytes(const sim_tensor_map *map) {
    return count_rows(map) * row_bytes(map);
}

/* Adds `size` bytes that are neighbours in the tensor, and in shared memory before the swizzle. If
 * they are not `inside` the tensor, `global` means nothing. */
static void add_run(sim_async *operation, const sim_box *box, uint64_t shared, uint64_t global,
                    uint32_t size, bool is_inside) {
    const uint32_t lane = sim_first_lane(operation->lanes);
    const uint32_t span = box->map.span;
    while (size && (is_inside || box->is_load)) {
        const uint32_t left_in_unit = SIM_UNIT_BYTES - shared % SIM_UNIT_BYTES;
        const uint32_t piece = span > SIM_UNIT_BYTES && left_in_unit < size ? left_in_unit : size;
        const uint64_t swizzled = sim_swizzled(shared, span, 0);
        if (!is_inside)
            sim_async_fill(operation, lane, swizzled, piece, 1);
        else if (box->is_load)
            sim_async_copy(operation, lane, swizzled, global, piece, 1);
        else
            sim_async_copy(operation, lane, global, swizzled, piece, 1);
        shared += piece;
        global += piece;
        size -= piece;
    }
}

/* The row's first element has those coordinates, before the box's offsets. */
static void add_row(sim_async *operation, const sim_box *box, uint64_t shared, const int64_t *at) {
    const sim_tensor_map *map = &box->map;
    const uint32_t size = (uint32_t)map->strides[0];
    const int64_t count = count_along(map, 0);
    const int64_t step = map->steps[0];
    uint64_t global = map->address + (uint64_t)at[0] * size;
    bool is_inside = true;
    for (uint32_t d = 1; d < map->rank; d++) {
        const uint64_t coordinate = (uint64_t)(at[d] + box->offsets[d]);
        is_inside &= coordinate < map->extents[d];
        global += coordinate * map->strides[d];
    }

    /* The elements from `first` to before `end` are inside. */
    const int64_t first = gs_smaller(gs_ceil_div(gs_larger(-at[0], 0), step), count);
    const int64_t whole = box->is_load ? 1 : gs_ceil_div(SIM_UNIT_BYTES, size);
    const int64_t extent = gs_round_up((int64_t)map->extents[0], whole);
    const int64_t room = is_inside ? gs_larger(extent - at[0], 0) : 0;
    const int64_t end = gs_clamp(gs_ceil_div(room, step), first, count);
    const int64_t run = step == 1 ? end - first : 1;
    add_run(operation, box, shared, 0, (uint32_t)first * size, false);
    for (int64_t k = first; k < end; k += run)
        add_run(operation, box, shared + (uint64_t)k * size, global + (uint64_t)(k * step) * size,
                (uint32_t)run * size, true);
    add_run(operation, box, shared + (uint64_t)end * size, 0, (uint32_t)(count - end) * size,
            false);
}

static void go_to_next_row(const sim_box *box, int64_t *at) {
    const sim_tensor_map *map = &box->map;
    for (uint32_t d = 1; d < map->rank; d++) {
        const int64_t end =
            map->is_im2col ? (int64_t)map->extents[d] + map->upper[d] : box->start[d] + map->box[d];
        at[d] += map->steps[d];
        if (at[d] < end || d == map->rank - 1)
            return;
        at[d] = map->is_im2col ? map->lower[d] : box->start[d];
    }
}

void sim_add_box(sim_async *operation, const sim_box *box) {
    const uint64_t rows = count_rows(&box->map);
    const uint32_t least_pitch = box->map.is_interleaved ? 0 : box->map.span;
    const uint64_t pitch = (uint64_t)gs_larger(row_bytes(&box->map), least_pitch);
    int64_t at[SIM_MAP_RANK];
    memcpy(at, box->start, sizeof at);
    for (uint64_t row = 0; row < rows; row++) {
        add_row(operation, box, box->shared + row * pitch, at);
        go_to_next_row(box, at);
    }
}
