/* Finds the runs of equal neighbouring keys in a single pass, and stores what common/runs.h lists.
 *
 * A warp finds the heads in its share of the keys, and lists their positions in shared memory. It
 * learns from lookback.cuh how many heads came before, and the total of the run that is still open.
 * Its lanes then take the listed heads in turn, so that the stores are coalesced. A head starts one
 * run and ends the one before. The position after the last key counts as a head too, which only
 * ends a run. Besides the macros of heads.cuh and lookback.cuh, the planner defines:
 *
 *   GS_ITEMS             the consecutive keys that a lane takes, a power of two up to 32
 *   GS_KEY_BYTES         the bytes of keys that a lane loads at once
 *   GS_FOLDS             1 if the totals are folds of values, and 0 if they are lengths
 *   GS_VECTOR_SIZES      the sizes and parts of the vectors, as gs_run_sizes takes them
 *   GS_PREFETCH_BLOCKS   how many blocks ahead to prefetch, or 0; scan.cu says why that helps
 */
#include "heads.cuh"
#include "lookback.cuh"
#include "runs.h"

constexpr int GS_WARPS = GS_THREADS / GS_WARP;
constexpr int GS_SHARE = GS_WARP * GS_ITEMS;

/* What the vectors' own members say, as constants. */
struct gs_run_sizes {
    struct {
        int size, parts;
        bool has_source;
    } picks[GS_RUN_PICKS];
    int totals, numbers, order;
};
__device__ constexpr gs_run_sizes GS_SIZES = GS_VECTOR_SIZES;

#if GS_FOLDS
typedef gs_op_acc gs_total;
#define gs_no_total gs_op_identity
#define gs_add_totals gs_op_combine
#else
typedef gs_index gs_total;

GS_FN gs_total gs_no_total() {
    return 0;
}

GS_FN gs_total gs_add_totals(gs_total earlier, gs_total later) {
    return earlier + later;
}
#endif

/* What the scan knows of a range of keys. */
struct gs_runs {
    gs_total tail;            /* the total from its last head on, or of all of it if it has none */
    gs_words<gs_index> heads; /* how many it has; as words, which need no padding after `tail` */

    GS_FN gs_runs identity() {
        return {gs_no_total(), {}};
    }
};

GS_FN gs_runs gs_combine(const gs_runs &earlier, const gs_runs &later) {
    const gs_index heads = gs_from_words(later.heads);
    return {heads ? later.tail : gs_add_totals(earlier.tail, later.tail),
            gs_to_words(gs_from_words(earlier.heads) + heads)};
}

/* A warp's shared memory. */
struct gs_share {
    uint16_t heads[GS_SHARE]; /* their positions in the share, in order */
#if GS_FOLDS
    /* First the values. Then, at each head, the fold of the share's part of the run that it ends.
     * A spare cell after each lane's puts the lanes in different banks. */
    gs_total cells[GS_SHARE + GS_WARP];

    __forceinline__ gs_total &cell(unsigned position) {
        return cells[position + position / GS_ITEMS];
    }
#endif
};

#if GS_FOLDS
/* The values that a lane loads, which are GS_WARP apart. */
struct gs_loaded_values {
    gs_t1 at[GS_ITEMS] = {};
    int left = 0;

    __forceinline__ gs_loaded_values(const gs_run_arrays &arrays, gs_index first) {
        const gs_index length = (gs_index)arrays.length;
        if (first < length)
            left = (int)min(length - first, (gs_index)GS_SHARE) - (int)gs_lane();
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            if (k * GS_WARP < left)
                at[k] = ((const gs_t1 *)arrays.values + (first + gs_lane()))[k * GS_WARP];
    }

    __forceinline__ void store(gs_share &share, gs_index first) {
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
            const unsigned position = k * GS_WARP + gs_lane();
            const gs_scalars scalars = {};
            gs_value value;
            gs_element(&scalars, &value, &at[k]);
            share.cell(position) =
                k * GS_WARP < left ? gs_op_lift(value, first + position) : gs_op_identity();
        }
        __syncwarp();
    }
};

/* Folds the lane's values, and returns their tail. The cell of each head gets the fold of the
 * lane's values since the head before. */
GS_FN gs_total gs_fold_items(gs_share &share, unsigned heads) {
    gs_total *cells = &share.cell(gs_lane() * GS_ITEMS);
    gs_total open = gs_op_identity();
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        const gs_total value = cells[k];
        if (heads & 1u << k)
            cells[k] = open;
        open = heads & 1u << k ? value : gs_op_combine(open, value);
    }
    return open;
}
#endif

GS_FN char *gs_address(const gs_run_vector &vector, gs_index element) {
    return vector.data + (int64_t)element * vector.stride;
}

template <int K>
GS_FN void gs_pick(const gs_run_arrays &arrays, gs_index run, gs_index head) {
    constexpr auto SIZES = GS_SIZES.picks[K];
    const gs_run_pick &pick = arrays.picks[K];
    if (!SIZES.size || run >= pick.room)
        return;
#pragma unroll
    for (int at = 0; at < SIZES.parts * SIZES.size; at += SIZES.size) {
        const uint64_t bits =
            SIZES.has_source ? gs_key_bits(gs_address(pick.source, head) + at, SIZES.size) : head;
        gs_store_integer(gs_address(pick.dst, run) + at, SIZES.size, bits);
    }
}

/* Stores the total of the run that the share's head number `k` ends. `open` is the total of that
 * run before the share. */
GS_FN void gs_store_total(char *address, gs_share &share, unsigned k, const gs_total &open) {
#if GS_FOLDS
    const gs_total own = share.cell(share.heads[k]);
    *(gs_result *)address = gs_op_finish(k ? own : gs_op_combine(open, own));
#else
    gs_store_integer(address, GS_SIZES.totals,
                     k ? share.heads[k] - share.heads[k - 1] : open + share.heads[k]);
#endif
}

/* Stores what belongs to the share's `count` heads. `before` is for all the keys before it. */
GS_FN void gs_store_runs(const gs_run_arrays &arrays, gs_share &share, gs_index first,
                         unsigned count, const gs_runs &before, gs_outcome *outcome) {
#pragma unroll 4
    for (unsigned k = gs_lane(); k < count; k += GS_WARP) {
        const gs_index run = gs_from_words(before.heads) + k;
        const gs_index head = first + share.heads[k];
        if (head < (gs_index)arrays.length) {
            gs_pick<0>(arrays, run, head);
            gs_pick<1>(arrays, run, head);
        }
        if (GS_SIZES.totals && run > 0 && run <= arrays.totals_room)
            gs_store_total(gs_address(arrays.totals, run - 1), share, k, before.tail);
    }
    if (gs_lane() == 0 && (gs_index)arrays.length - first < GS_SHARE) {
        const gs_list list = {.room = arrays.least_room, .count = arrays.count};
        gs_list_end(&list, outcome, gs_from_words(before.heads) + count - 1);
    }
}

/* Stores the number of each key's run. `earlier` counts all the heads before this lane's. */
GS_FN void gs_store_numbers(const gs_run_arrays &arrays, gs_index first, unsigned heads,
                            gs_index earlier) {
#pragma unroll 8
    for (unsigned own = gs_lane(); own < GS_SHARE; own += GS_WARP) {
        const unsigned so_far = gs_shuffle(heads, own / GS_ITEMS) & (2u << own % GS_ITEMS) - 1;
        const gs_index run = gs_shuffle(earlier, own / GS_ITEMS) + __popc(so_far) - 1;
        gs_index position = first + own;
        if (position >= (gs_index)arrays.length)
            continue;
        if (GS_SIZES.order)
            position = gs_key_bits(gs_address(arrays.order, position), GS_SIZES.order);
        gs_store_integer(gs_address(arrays.numbers, position), GS_SIZES.numbers, run);
    }
}

GS_FN void gs_prefetch_share(const gs_run_arrays &arrays, gs_index first) {
    gs_prefetch_keys<GS_ITEMS>(arrays.keys, first, (gs_index)arrays.length);
#if GS_FOLDS
    if (first + GS_SHARE <= (gs_index)arrays.length)
        gs_prefetch_bytes<GS_SHARE * sizeof(gs_t1)>(arrays.values + first * sizeof(gs_t1));
#endif
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_find_runs(const __grid_constant__ gs_run_arrays arrays, gs_outcome *outcome,
                 gs_node<gs_runs> *nodes, unsigned *tickets) {
    __shared__ gs_share shares[GS_WARPS];
    gs_await_previous();
    gs_share &share = shares[threadIdx.x / GS_WARP];
    const gs_index length = (gs_index)arrays.length;
    const unsigned tile = gs_take_tile(tickets);
    const gs_index first = ((gs_index)tile * GS_WARPS + threadIdx.x / GS_WARP) * GS_SHARE;
    const unsigned own_first = gs_lane() * GS_ITEMS;
    if (GS_PREFETCH_BLOCKS)
        gs_prefetch_share(arrays, first + (gs_index)GS_PREFETCH_BLOCKS * GS_WARPS * GS_SHARE);
#if GS_FOLDS
    gs_loaded_values(arrays, first).store(share, first);
#endif
    unsigned heads = gs_find_heads<GS_ITEMS, GS_KEY_BYTES>(arrays.keys, first, length);
    if (length - (first + own_first) < GS_ITEMS)
        heads |= 1u << (length - (first + own_first));
#if GS_FOLDS
    const gs_total tail = gs_fold_items(share, heads);
#else
    const gs_total tail = heads ? __clz(heads) - (GS_WARP - 1 - GS_ITEMS) : GS_ITEMS;
#endif

    const gs_runs inclusive =
        gs_warp_scan<GS_WARP, 1>(gs_runs{tail, gs_to_words((gs_index)__popc(heads))});
    const gs_runs neighbour = gs_shuffle(inclusive, gs_lane() - 1);
    const gs_runs earlier = gs_lane() > 0 ? neighbour : gs_runs::identity();
#if GS_FOLDS
    if (heads) {
        gs_total &cell = share.cell(own_first + __ffs(heads) - 1);
        cell = gs_op_combine(earlier.tail, cell);
    }
#endif
    uint16_t *listed = share.heads + (unsigned)gs_from_words(earlier.heads);
    for (unsigned left = heads; left; left &= left - 1)
        *listed++ = own_first + __ffs(left) - 1;

    const gs_runs whole = gs_shuffle(inclusive, GS_LAST_LANE);
    const gs_runs before = gs_block_carry(nodes, tile, whole);
    gs_store_runs(arrays, share, first, (unsigned)gs_from_words(whole.heads), before, outcome);
    if (GS_SIZES.numbers)
        gs_store_numbers(arrays, first, heads,
                         gs_from_words(before.heads) + gs_from_words(earlier.heads));
}
