/* Sorts short lines, and the tiles of long ones; see common/tile_sort.h. Either is a "piece". A
 * block takes as many pieces of one class as it has teams for, or one tile.
 *
 * Each thread sorts its own keys in registers, and the team then merges those runs in pairs until
 * one is left. Rounds within a warp need no barrier of the block. Values move once, at the end.
 *
 * It needs the macros of held.cuh and parts.cuh. `row_team` is the size of a short row's team. */
#include "held.cuh"
#include "parts.cuh"
#include "segments.h"

static_assert(GS_SLOTS <= GS_TILE && GS_SLOTS < 1 << GS_SHORT_LENGTH_BITS);

/* What a thread's team sorts. Only `start` and `count` differ within a block. */
struct gs_piece {
    gs_index start;
    unsigned count;
    unsigned team;   /* its threads, a power of two */
    gs_index before; /* the elements of its line that come before it */
    unsigned passes; /* that its line has afterwards */
};

GS_FN gs_piece gs_tile_piece(const gs_work &work, gs_index tile) {
    const gs_line_part line = gs_part_at(work, tile * GS_TILE_PARTS);
    const gs_index before = (gs_index)line.number * GS_PART;
    return {.start = (gs_index)line.start + before,
            .count = (unsigned)min((gs_index)line.length - before, (gs_index)GS_TILE),
            .team = GS_THREADS,
            .before = before,
            .passes = gs_passes_for(gs_tiles_in((gs_index)line.length))};
}

GS_FN gs_piece gs_row_piece(const gs_work &work, unsigned team) {
    if (work.rows.length > GS_TILE)
        return gs_tile_piece(work, blockIdx.x);
    const gs_index row = (gs_index)blockIdx.x * (GS_THREADS / team) + threadIdx.x / team;
    return {.start = row * (gs_index)work.rows.length,
            .count = row < work.rows.count ? (unsigned)work.rows.length : 0,
            .team = team};
}

/* Returns this thread's piece in block-load `number` of the segments. The tiles come first, and
 * then the classes from the largest down. Past the last load, the team is 0. */
GS_FN gs_piece gs_segment_piece(const gs_work &work, gs_index number) {
    const gs_sort_census &census = *work.lists.census;
    const gs_index tiles = (gs_index)census.parts / GS_TILE_PARTS;
    if (number < tiles)
        return gs_tile_piece(work, number);
    number -= tiles;
#pragma unroll 1
    for (int size_class = 31 - __clz(GS_THREADS); size_class >= 0; size_class--) {
        const gs_index count = (gs_index)census.shorts[size_class];
        const gs_index loads = ((count << size_class) + GS_THREADS - 1) / GS_THREADS;
        if (number < loads) {
            const gs_index k = (number * GS_THREADS + threadIdx.x) >> size_class;
            const uint64_t entry =
                k < count ? work.lists.shorts[work.lists.starts[size_class] + k] : 0;
            return {.start = (gs_index)(entry >> GS_SHORT_LENGTH_BITS),
                    .count = (unsigned)entry % (1 << GS_SHORT_LENGTH_BITS),
                    .team = 1u << size_class};
        }
        number -= loads;
    }
    return {.team = 0};
}

/* Returns how many of a piece's keys the slots of `threads` threads hold, from thread `first` on.
 */
GS_FN unsigned gs_keys_of(const gs_piece &piece, unsigned first, unsigned threads) {
    const unsigned before = min((first & (piece.team - 1)) * GS_ITEMS, piece.count);
    return min(piece.count - before, threads * GS_ITEMS);
}

/* Calls visit(k, slot, element) for each of this lane's striped slots that holds a key, with the
 * element of the arrays that the slot stands for. If a warp has several teams, the lane asks the
 * slot's owner. The whole warp calls it. */
GS_FN void gs_for_elements(const gs_piece &piece, auto visit) {
    const unsigned slot = gs_first_striped_slot();
    if (piece.team >= GS_WARP) {
        const unsigned in_piece = slot - (threadIdx.x & -piece.team) * GS_ITEMS;
        const int left = piece.count - in_piece;
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            if (k * GS_WARP < left)
                visit(k, slot + k * GS_WARP, (uint64_t)(piece.start + in_piece) + k * GS_WARP);
        return;
    }
    /* The owner's slots end at `end`, and each is `shift` before its element. */
    const gs_index shift = piece.start - (threadIdx.x & -piece.team) * GS_ITEMS;
    const unsigned end = threadIdx.x * GS_ITEMS + gs_keys_of(piece, threadIdx.x, 1);
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        const unsigned own = slot + k * GS_WARP;
        const gs_index element = gs_shuffle(shift, own / GS_ITEMS) + own;
        if (own < gs_shuffle(end, own / GS_ITEMS))
            visit(k, own, element);
    }
}

GS_FN void gs_load_piece(const gs_work &work, gs_shared &shared, const gs_piece &piece) {
    gs_held keys[GS_ITEMS] = {};
    gs_for_elements(piece, [&](int k, unsigned, uint64_t element) {
        keys[k] = gs_hold((const gs_key *)work.rows.keys + element);
    });
    gs_held *slots = shared.keys + gs_first_striped_slot();
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++)
        slots[k * GS_WARP] = keys[k];
}

/* An insertion sort of a thread's first `count` keys, with no index that is not a constant. */
template <int MOST>
GS_FN void gs_sort_items(const gs_scalars &scalars, gs_items &items, unsigned count) {
#pragma unroll
    for (int next = 1; next < MOST; next++) {
        if (next >= count)
            return;
#pragma unroll
        for (int k = next; k > 0; k--) {
            const gs_held key = items.keys[k];
            const unsigned number = items.numbers[k];
            const bool swaps = gs_precedes(scalars, key, items.keys[k - 1]);
            items.keys[k] = gs_choose(swaps, items.keys[k - 1], key);
            items.keys[k - 1] = gs_choose(swaps, key, items.keys[k - 1]);
            items.numbers[k] = swaps ? items.numbers[k - 1] : number;
            items.numbers[k - 1] = swaps ? number : items.numbers[k - 1];
        }
    }
}

/* Returns the position in its row of the key that has gone from slot `number` to `slot`, which
 * stands for `element`. */
GS_FN gs_index gs_position_of(const gs_piece &piece, gs_index element, unsigned slot,
                              unsigned number) {
    if constexpr (GS_LINES == GS_SEGMENTS)
        return element - slot + number;
    return piece.before + number - (number / GS_ITEMS & -piece.team) * GS_ITEMS;
}

GS_FN void gs_store_piece(const gs_work &work, const gs_shared &shared, const gs_piece &piece) {
    const gs_buffers to = gs_buffers_before(work, piece.passes);
    const gs_payload *given = (const gs_payload *)work.rows.values;
    gs_payload values[GS_ITEMS] = {};
    /* In a sort in place, the team must have read all its values before it writes any. */
    if constexpr (GS_VALUE_SIZE) {
        gs_for_elements(piece, [&](int k, unsigned slot, gs_index element) {
            const unsigned number = shared.numbers[slot];
            values[k] = given ? given[element - slot + number]
                              : gs_position_payload(gs_position_of(piece, element, slot, number));
        });
        gs_sync_group(piece.team);
    }
    gs_for_elements(piece, [&](int k, unsigned slot, uint64_t element) {
        to.keys[element] = gs_key_of(shared.keys[slot]);
        if constexpr (GS_VALUE_SIZE)
            to.values[element] = values[k];
    });
}

GS_FN void gs_sort_piece(const gs_scalars &scalars, const gs_work &work, gs_shared &shared,
                         const gs_piece &piece) {
    gs_items items;
    gs_load_piece(work, shared, piece);
    if constexpr (GS_CHECKED)
        shared.crossed[threadIdx.x] = 0;
    __syncwarp();
    items.load(shared, [](unsigned slot) { return slot; });
    gs_sort_items<GS_ITEMS>(scalars, items, gs_keys_of(piece, threadIdx.x, 1));
    items.store(shared);
#pragma unroll 1
    for (unsigned threads = 2; threads <= piece.team; threads *= 2) {
        const unsigned count = gs_keys_of(piece, threadIdx.x & -threads, threads);
        gs_merge_group(scalars, shared, items, threads, min(count, threads / 2 * GS_ITEMS), count,
                       [&](unsigned slot) { return shared.numbers[slot]; });
        items.store(shared);
    }
    __syncwarp();
    gs_store_piece(work, shared, piece);
}

/* The keys of a segment that is so short that a thread's own accesses use their sectors well. */
constexpr int GS_TINY = GS_BY_ADDRESS || sizeof(gs_held) > 8 ? 0 : GS_ITEMS < 6 ? GS_ITEMS : 6;

/* A thread sorts such a segment with no shared memory. */
GS_FN void gs_sort_tiny(const gs_scalars &scalars, const gs_rows &rows, const gs_piece &piece) {
    gs_items items = {};
#pragma unroll
    for (int k = 0; k < GS_TINY; k++) {
        items.numbers[k] = k;
        if (k < piece.count)
            items.keys[k] = gs_hold((const gs_key *)rows.keys + piece.start + k);
    }
    gs_sort_items<GS_TINY>(scalars, items, piece.count);
    gs_payload values[GS_ITEMS] = {};
#pragma unroll
    for (int k = 0; k < GS_TINY; k++) {
        const gs_index from = piece.start + items.numbers[k];
        if (GS_VALUE_SIZE && k < piece.count)
            values[k] =
                rows.values ? ((const gs_payload *)rows.values)[from] : gs_position_payload(from);
    }
#pragma unroll
    for (int k = 0; k < GS_TINY; k++) {
        if (k < piece.count) {
            ((gs_key *)rows.sorted_keys + piece.start)[k] = gs_key_of(items.keys[k]);
            if constexpr (GS_VALUE_SIZE)
                ((gs_payload *)rows.sorted_values + piece.start)[k] = values[k];
        }
    }
}

/* The grid copies the elements [first, end) unsorted. */
GS_FN void gs_copy_unsorted(const gs_rows &rows, gs_index first, gs_index end) {
    const gs_index step = (gs_index)gridDim.x * GS_THREADS;
#pragma unroll 1
    for (gs_index k = first + (gs_index)blockIdx.x * GS_THREADS + threadIdx.x; k < end; k += step) {
        ((gs_key *)rows.sorted_keys)[k] = ((const gs_key *)rows.keys)[k];
        if constexpr (GS_VALUE_SIZE)
            ((gs_payload *)rows.sorted_values)[k] =
                rows.values ? ((const gs_payload *)rows.values)[k] : gs_position_payload(k);
    }
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_sort_tiles(const __grid_constant__ gs_scalars scalars, const __grid_constant__ gs_work work,
                  const gs_segments segments, const unsigned row_team) {
    extern __shared__ uint4 memory[];
    gs_await_previous();
    gs_shared &shared = *(gs_shared *)memory;
    if constexpr (GS_LINES == GS_ROWS) {
        gs_sort_piece(scalars, work, shared, gs_row_piece(work, row_team));
    } else if (work.lists.census->is_bad) {
        gs_copy_unsorted(work.rows, 0, (gs_index)segments.length);
    } else {
        gs_copy_unsorted(work.rows, 0, (gs_index)gs_integer_at(&segments.offsets, 0));
        gs_copy_unsorted(work.rows, (gs_index)gs_integer_at(&segments.offsets, segments.count),
                         (gs_index)segments.length);
        for (gs_index number = blockIdx.x;; number += gridDim.x) {
            const gs_piece piece = gs_segment_piece(work, number);
            if (!piece.team)
                break;
            if (GS_TINY && piece.team == 1 && __all_sync(GS_ALL_LANES, piece.count <= GS_TINY))
                gs_sort_tiny(scalars, work.rows, piece);
            else
                gs_sort_piece(scalars, work, shared, piece);
            gs_sync_group(piece.team);
        }
    }
}
