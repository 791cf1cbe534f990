/* A stencil whose offsets are literals. Each thread keeps the neighbours that it needs in
 * registers, and marches along the stencil's slowest axis, so that it loads each of them once and
 * not once for each plane of results that reads it.
 *
 * A thread has a pack of results in a row. Its box holds each field's elements around that pack. A
 * column is a few neighbouring elements of a row of the box, through a range of its planes. Only
 * the columns that the code reads are loaded, and the compiler drops the rest of the box. In each
 * step the thread loads GS_UNROLL new planes of every column at once, computes as many packs, and
 * moves the columns back by that much.
 *
 * Elements that several threads need come through L1, so there is no shared memory and no barrier.
 * To keep those threads together, a block is a tile of GS_ACROSS by GS_DOWN of them.
 *
 * The job's last three dimensions are those of window_grid.h, and its last operands are the fields.
 * Besides the macros of operands.cuh and neighbour.h, the planner defines:
 *
 *   GS_BOX_DEPTH, _HEIGHT, _WIDTH   the box's extents
 *   GS_BOX_FRONT, _TOP, _LEFT       where it starts, from the position of the first result
 *   GS_BOX_CENTER                   the number of its element that the first result calls x(0)
 *   GS_BOXES(X)                     X(field, operand, step) for each field
 *   GS_COLUMNS(X)                   X(field, row, col, count, alignment, front, back) for each
 *                                   column. One result reads its planes `front` to `back`.
 *   GS_PREFETCH_PLANES              how far ahead of its loads a thread prefetches into L2, or 0
 */
#include "operands.cuh"
#include "shuffle.cuh"
#include "window_grid.h"

constexpr int GS_BATCH_DIMS = GS_NDIM - GS_STENCIL_AXES;
constexpr int GS_BOX_PLANE = GS_BOX_HEIGHT * GS_BOX_WIDTH;
constexpr int GS_OVERLAP = GS_BOX_DEPTH - GS_UNROLL; /* the planes that two steps share */
constexpr bool GS_HAS_FILLING = GS_BOUNDARY != GS_ALL_INSIDE && GS_FILLS(GS_BOUNDARY);

/* Returns the position that `at` stands for. This is gs_fold_back for a stencil that reaches less
 * than an extent beyond the ends, as the planner ensures. A position that is further out is for no
 * result, and gives any position inside. */
GS_FN gs_offset gs_fold_once(gs_offset at, gs_offset extent) {
    if constexpr (GS_BOUNDARY == GS_CLAMPED) {
        at = max(at, (gs_offset)0);
    } else if constexpr (GS_BOUNDARY == GS_WRAPPED) {
        at += at < 0 ? extent : at >= extent ? -extent : 0;
    } else if constexpr (GS_BOUNDARY == GS_REFLECTED || GS_BOUNDARY == GS_SYMMETRIC) {
        constexpr int REPEATED = GS_BOUNDARY == GS_SYMMETRIC;
        at = at < 0 ? -at - REPEATED : at;
        at = at < extent ? at : (extent - at) + (extent - 2 + REPEATED);
    }
    return (gs_offset)min((gs_index)at, (gs_index)extent - 1);
}

/* A thread's first result, and the extents of the fields. */
struct gs_place {
    gs_offset at[GS_STENCIL_AXES], extents[GS_STENCIL_AXES];

    /* Adds to `number` the elements up to the position `distance` further along an axis, and clears
     * `exists` if the filling lies there. With `is_inside`, the caller knows that it does not. */
    __forceinline__ void locate(int axis, int distance, gs_index stride, bool is_inside,
                                gs_index &number, bool &exists) const {
        gs_offset there = at[axis] + distance;
        if (!is_inside && GS_HAS_FILLING)
            exists &= (gs_index)there < (gs_index)extents[axis];
        else if (!is_inside)
            there = gs_fold_once(there, extents[axis]);
        number += (gs_index)there * stride;
    }

    /* Whether the fields have `count` positions along an axis, from `distance` further on. */
    __forceinline__ bool has(int axis, int distance, int count) const {
        return at[axis] + distance >= 0 && at[axis] + distance + count <= extents[axis];
    }
};

/* The elements of one field around a thread's results. STEP is the stride along its rows. If that
 * is more than 1, packs have one element. */
template <class T, int STEP>
struct gs_box {
    T cells[GS_BOX_DEPTH * GS_BOX_PLANE];
    const T *data;
    gs_index first;                    /* the number of the first element of this member */
    gs_index plane_stride, row_stride; /* in elements */
    T filling;

    __forceinline__ void start(const gs_strided_operand &field, gs_index offset, const T &beyond) {
        data = (const T *)field.data;
        first = offset / (gs_index)sizeof(T);
        plane_stride = (gs_index)field.strides[GS_BATCH_DIMS + GS_MARCH] / (gs_index)sizeof(T);
        row_stride = (gs_index)field.strides[GS_BATCH_DIMS + GS_SIDE] / (gs_index)sizeof(T);
        filling = beyond;
    }

    /* Loads COUNT elements of a row in one access. With IS_INSIDE the field is known to have them,
     * and with `is_in_row` they are known not to cross the ends of the rows. */
    template <bool IS_INSIDE, int COUNT, int ALIGNMENT>
    __forceinline__ void load_pack(const gs_place &place, int plane, int row, int col,
                                   bool is_in_row) {
        const bool is_own_row = GS_BOUNDARY == GS_ALL_INSIDE || GS_BOX_TOP + row == 0;
        /* Inside, a row's loads share one address, and differ by constants. */
        const int apart = IS_INSIDE ? GS_BOX_LEFT + col : 0;
        gs_index number = first;
        bool exists = true;
        place.locate(GS_ALONG, GS_BOX_LEFT + col - apart, STEP, is_in_row, number, exists);
        place.locate(GS_SIDE, GS_BOX_TOP + row, row_stride, IS_INSIDE || is_own_row, number,
                     exists);
        place.locate(GS_MARCH, GS_BOX_FRONT + plane, plane_stride, IS_INSIDE, number, exists);
        gs_pack<T, STEP ? COUNT : 1, ALIGNMENT> pack;
#pragma unroll
        for (T &each : pack.at)
            each = filling;
        if (exists)
            pack.load((const char *)(data + number + apart * STEP), STEP ? COUNT : 1);
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            cells[plane * GS_BOX_PLANE + row * GS_BOX_WIDTH + col + k] = pack.at[k * STEP];
    }

    /* Loads one plane of a column. Elements that might be beyond the end of a row are loaded one at
     * a time. */
    template <bool IS_INSIDE, int ROW, int COL, int COUNT, int ALIGNMENT>
    __forceinline__ void load(const gs_place &place, int plane) {
        constexpr bool IS_OWN = GS_BOX_LEFT + COL >= 0 && GS_BOX_LEFT + COL < GS_PACK;
        constexpr int SINGLE = ALIGNMENT < sizeof(T) ? ALIGNMENT : sizeof(T) & -sizeof(T);
        if constexpr (IS_INSIDE || (IS_OWN && !GS_RAGGED)) {
            load_pack<IS_INSIDE, COUNT, ALIGNMENT>(place, plane, ROW, COL, true);
        } else {
#pragma unroll
            for (int k = 0; k < COUNT; k++)
                load_pack<false, 1, SINGLE>(place, plane, ROW, COL + k, false);
        }
    }

    /* Moves a column's planes for the next step to where this step had its first ones. */
    template <int ROW, int COL, int COUNT, int FRONT, int BACK>
    __forceinline__ void shift() {
#pragma unroll
        for (int k = 0; k < (BACK - FRONT) * COUNT; k++) {
            const int to =
                (FRONT + k / COUNT) * GS_BOX_PLANE + ROW * GS_BOX_WIDTH + COL + k % COUNT;
            cells[to] = cells[to + GS_UNROLL * GS_BOX_PLANE];
        }
    }

    /* Prefetches the thread's own elements for a later step, as far as the plane `end`. */
    __forceinline__ void prefetch(const gs_place &place, gs_offset end) const {
        const gs_index own = first + place.at[GS_SIDE] * row_stride + place.at[GS_ALONG] * STEP;
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            const gs_offset plane =
                place.at[GS_MARCH] + GS_BOX_FRONT + GS_OVERLAP + GS_PREFETCH_PLANES + u;
            if (plane < end)
                asm volatile("prefetch.global.L2 [%0];" ::"l"(data + (own + plane * plane_stride)));
        }
    }
};

#define GS_DECLARE_BOX(n, operand, step) gs_box<gs_cell##n, step> box##n;
#define GS_START_BOX(n, operand, step)                                                             \
    box##n.start(geometry.operands[operand], member.of[operand],                                   \
                 gs_filling##n(GS_FILLING_OF(&scalars, n)));
#define GS_PREFETCH_BOX(n, ...) box##n.prefetch(place, end);
#define GS_PASS_BOX(n, ...) , &box##n.cells[GS_BOX_CENTER + u * GS_BOX_PLANE + k]
#define GS_PASS_OPERAND(n, ...) , own.operand##n.element(k)
#define GS_PRIME_COLUMN(n, row, col, count, alignment, front, back)                                \
    if (plane >= front && plane < back)                                                            \
        box##n.load<false, row, col, count, alignment>(place, plane);
#define GS_LOAD_COLUMN(n, row, col, count, alignment, front, back)                                 \
    box##n.load<IS_INSIDE, row, col, count, alignment>(place, back + u);
#define GS_SHIFT_COLUMN(n, row, col, count, alignment, front, back)                                \
    box##n.shift<row, col, count, front, back>();

/* A box for every field, as the members box0, box1 and so on. */
struct gs_boxes {
    GS_BOXES(GS_DECLARE_BOX)

    /* Loads what the first step would have kept from a step before it. */
    __forceinline__ gs_boxes(const gs_geometry &geometry, const gs_scalars &scalars,
                             const gs_offsets &member, const gs_place &place) {
        GS_BOXES(GS_START_BOX);
#pragma unroll
        for (int plane = 0; plane < GS_OVERLAP; plane++) {
            GS_COLUMNS(GS_PRIME_COLUMN);
        }
    }

    /* Loads a step's new planes. With IS_INSIDE, the fields are known to have the whole box. */
    template <bool IS_INSIDE>
    __forceinline__ void load(const gs_place &place) {
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            GS_COLUMNS(GS_LOAD_COLUMN);
        }
    }

    __forceinline__ void prefetch(const gs_place &place, gs_offset end) const {
        GS_BOXES(GS_PREFETCH_BOX);
    }

    /* Calls the job's function for element k of the step's pack u, which has the operands `own`. */
    __forceinline__ void compute(const gs_scalars &scalars, gs_operands &own, int u, int k) const {
        gs_element(&scalars GS_OPERANDS(GS_PASS_OPERAND) GS_BOXES(GS_PASS_BOX));
    }

    __forceinline__ void shift() {
        GS_COLUMNS(GS_SHIFT_COLUMN);
    }
};

/* Adds to each operand's offset that of `distance` elements along an axis. */
GS_FN gs_offsets gs_move(gs_offsets offsets, const gs_geometry &geometry, int axis,
                         gs_index distance) {
#pragma unroll
    for (int n = 0; n < GS_COUNT; n++)
        offsets.of[n] =
            (gs_offset)(offsets.of[n] +
                        distance * (gs_index)geometry.operands[n].strides[GS_BATCH_DIMS + axis]);
    return offsets;
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_stencil(const __grid_constant__ gs_geometry geometry,
               const __grid_constant__ gs_scalars scalars, const gs_stencil_grid grid) {
    gs_await_previous();
    const gs_dimension *results = geometry.dims + GS_BATCH_DIMS;
    const gs_index thread = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    const gs_index tile = thread / (GS_ACROSS * GS_DOWN);
    const gs_index line = tile / (gs_index)grid.across;
    const gs_index layer = line / (gs_index)grid.down;
    gs_place place;
    place.at[GS_ALONG] = (tile % (gs_index)grid.across * GS_ACROSS + thread % GS_ACROSS) * GS_PACK;
    place.at[GS_SIDE] = line % (gs_index)grid.down * GS_DOWN + thread / GS_ACROSS % GS_DOWN;
    place.at[GS_MARCH] = layer % (gs_index)grid.chunks * (gs_index)grid.chunk_planes;
#pragma unroll
    for (int axis = 0; axis < GS_STENCIL_AXES; axis++)
        place.extents[axis] = (gs_offset)grid.extents[axis];

    const int valid = gs_valid(place.at[GS_ALONG], (gs_index)results[GS_ALONG].extent);
    const bool is_idle = !valid || tile >= (gs_index)grid.tiles ||
                         place.at[GS_SIDE] >= (gs_offset)results[GS_SIDE].extent;
    /* The warp decides as one whether it is clear of the sides, or it would load in both ways. */
    const bool is_clear =
        __all_sync(GS_ALL_LANES, is_idle || (place.has(GS_ALONG, GS_BOX_LEFT, GS_BOX_WIDTH) &&
                                             place.has(GS_SIDE, GS_BOX_TOP, GS_BOX_HEIGHT)));
    if (is_idle)
        return;

    const gs_offsets member =
        gs_advance<0, GS_BATCH_DIMS>({}, geometry, layer / (gs_index)grid.chunks);
    const gs_offsets start = gs_move(gs_move(member, geometry, GS_SIDE, place.at[GS_SIDE]),
                                     geometry, GS_ALONG, place.at[GS_ALONG]);
    const gs_offset end =
        place.at[GS_MARCH] +
        min((gs_offset)grid.chunk_planes, (gs_offset)results[GS_MARCH].extent - place.at[GS_MARCH]);
    gs_boxes boxes(geometry, scalars, member, place);
#pragma unroll 1
    for (; place.at[GS_MARCH] < end; place.at[GS_MARCH] += GS_UNROLL) {
        gs_operands packs[GS_UNROLL];
        gs_offsets offsets[GS_UNROLL];
        if (is_clear && place.has(GS_MARCH, GS_BOX_FRONT, GS_BOX_DEPTH))
            boxes.load<true>(place);
        else
            boxes.load<false>(place);
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            offsets[u] = gs_move(start, geometry, GS_MARCH, place.at[GS_MARCH] + u);
            packs[u].load(geometry, offsets[u], place.at[GS_MARCH] + u < end ? valid : 0);
        }
        if constexpr (GS_PREFETCH_PLANES > 0)
            boxes.prefetch(place, end);
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            if (place.at[GS_MARCH] + u < end) {
#pragma unroll
                for (int k = 0; k < GS_PACK; k++)
                    if (k < valid)
                        boxes.compute(scalars, packs[u], u, k);
                packs[u].store(geometry, offsets[u], valid);
            }
        }
        boxes.shift();
    }
}
