/* Top-k with a block for each line.
 *
 * Cut a line into groups of neighbours, and order the groups by their best elements, the earlier
 * first among equals. The k best elements then all lie in the first k groups. So the block chooses
 * k groups at the highest level, which fits in its registers, then k among the members of those,
 * and so on down to the source. No level has more candidates than k groups, whatever the data. A
 * line that fits in the registers is its own highest level.
 *
 * Besides the macros of line.cuh, the planner defines GS_ITEMS, a thread's candidates, and
 * GS_SLOTS, a power of two that is at least k and GS_ITEMS. */
#include "bitonic.cuh"
#include "nth.cuh"

#if GS_SIZE <= 4 && GS_INDEX_BITS == 32
typedef gs_packed_entry<uint64_t> entry;
#else
typedef gs_entry<gs_rank, gs_index> entry;
#endif

/* A bitonic sort of `count` entries in shared memory. It is the network for the next power of two,
 * without the comparisons that reach past the end. Those would move nothing. Afterwards, thread n
 * may read any entry whose number is n plus a multiple of the block. */
GS_FN void sort_entries(entry *entries, unsigned count) {
    constexpr unsigned ROW_ENTRIES = GS_WARP * 4 / sizeof(entry); /* that span all the banks */
    for (unsigned half = 1; half < count; half *= 2) {
        for (unsigned apart = half; apart; apart /= 2) {
#pragma unroll 1
            for (unsigned pair = threadIdx.x; pair < GS_SLOTS / 2; pair += GS_THREADS) {
                const unsigned low = 2 * pair - (pair & (apart - 1));
                const unsigned high = low ^ (apart == half ? 2 * half - 1 : apart);
                if (high >= count)
                    continue;
                /* Close pairs leave gaps, which would make banks collide. So every other group of
                 * lanes takes its high entries first, and those fall in the gaps. */
                const bool is_reversed = apart < ROW_ENTRIES && pair & ROW_ENTRIES / 2;
                entry &first = entries[is_reversed ? high : low];
                entry &second = entries[is_reversed ? low : high];
                const entry a = first;
                const entry b = second;
                if ((b < a) != is_reversed) {
                    first = b;
                    second = a;
                }
            }
            /* While pairs are close, a warp keeps to its own entries. */
            if (apart <= GS_WARP && (apart > 1 || half < GS_WARP))
                __syncwarp();
            else
                __syncthreads();
        }
    }
}

/* The elements of one level that a block chooses from: the members of `count` groups. */
struct candidates {
    gs_line line;
    const unsigned *groups;
    unsigned count, shift, head;

    __forceinline__ bool exists(int item) const {
        return item * GS_THREADS + threadIdx.x < count << shift;
    }

    /* Where a thread's item lies in the line. It may be outside, in the first or the last group. */
    __forceinline__ gs_index position(int item) const {
        const unsigned number = item * GS_THREADS + threadIdx.x;
        const gs_index group = groups[min(number >> shift, count - 1)];
        return (group << shift) + (number & ((1u << shift) - 1)) - head;
    }
};

/* Returns a mask of this thread's items among the best k. At least k candidates must be as good as
 * `limit`, which becomes the k-th rank. */
GS_FN unsigned choose(const candidates &from, unsigned k, gs_rank &limit, gs_nth_shared &shared) {
    gs_rank ranks[GS_ITEMS];
    unsigned alive = 0;
#pragma unroll
    for (int item = 0; item < GS_ITEMS; item++) {
        const gs_index position = from.position(item);
        const bool is_inside = from.exists(item) & (position < from.line.length);
        ranks[item] = is_inside ? from.line.element(position) : 0;
        alive |= (unsigned)is_inside << item;
    }
#pragma unroll
    for (int item = 0; item < GS_ITEMS; item++) {
        ranks[item] = gs_rank_of(ranks[item]);
        alive &= ~((unsigned)(ranks[item] > limit) << item);
    }
    const gs_nth<gs_rank> last =
        gs_find_nth<GS_ITEMS, gs_rank>([&](int item) { return ranks[item]; }, alive, k - 1, shared);
    limit = last.value;
    unsigned chosen = 0;
#pragma unroll
    for (int item = 0; item < GS_ITEMS; item++)
        chosen |= (unsigned)(ranks[item] <= limit) << item;

    /* If the k-th rank is shared, only its earliest holders are taken. */
    if (last.is_followed) {
        auto position = [&](int item) { return from.position(item); };
        const gs_index last_position =
            gs_find_nth<GS_COMPUTED_ITEMS, gs_index>(position, last.ties, last.among_ties, shared)
                .value;
        gs_for_each<GS_COMPUTED_ITEMS>(last.ties, [&](int item) {
            chosen &= ~((unsigned)(position(item) > last_position) << item);
        });
    }
    return chosen & alive;
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_top_select(const __grid_constant__ gs_top_levels levels, const gs_top_outputs outputs) {
    gs_await_previous();
    __shared__ union {
        gs_nth_shared nth;
        entry chosen[GS_SLOTS];
    } shared;
    __shared__ unsigned groups[GS_SLOTS]; /* what the level above chose, in no order */
    __shared__ unsigned taken;            /* how many entries all levels so far have chosen */
    const unsigned k = (unsigned)outputs.k;
    const gs_line_place place = gs_place_of(levels.at[0], blockIdx.x);

    /* All of the highest level is in question. It goes as groups of a block's width. */
    candidates from = {.line = gs_line(levels.at[levels.count - 1], place),
                       .groups = groups,
                       .count = GS_ITEMS,
                       .shift = (unsigned)(31 - __clz(GS_THREADS))};
    if (threadIdx.x < GS_ITEMS)
        groups[threadIdx.x] = threadIdx.x;
    if (threadIdx.x == 0)
        taken = 0;
    __syncthreads();

    gs_rank limit = GS_WORST_RANK;
#pragma unroll 1
    for (int done = 0;; done++) {
        const unsigned chosen = choose(from, k, limit, shared.nth);
        unsigned next = chosen ? atomicAdd(&taken, __popc(chosen)) - done * k : 0;
        gs_for_each<GS_COMPUTED_ITEMS>(
            chosen, [&](int item) { shared.chosen[next++] = entry::of(0, from.position(item)); });
        __syncthreads();
        if (done == levels.count - 1)
            break;
        for (unsigned slot = threadIdx.x; slot < k; slot += GS_THREADS)
            groups[slot] = (unsigned)shared.chosen[slot].position();
        const gs_line below(levels.at[levels.count - 2 - done], place);
        from = {below, groups, k, (unsigned)levels.shift, below.head()};
        __syncthreads();
    }

    for (unsigned slot = threadIdx.x; slot < k; slot += GS_THREADS) {
        const gs_index position = shared.chosen[slot].position();
        shared.chosen[slot] = entry::of(gs_rank_of(from.line.element(position)), position);
    }
    __syncthreads();
    sort_entries(shared.chosen, k);
    for (unsigned slot = threadIdx.x; slot < k; slot += GS_THREADS)
        gs_top_store(&outputs, &levels.at[0].lines, GS_SIZE, place, slot,
                     shared.chosen[slot].position());
}
