/* Keys that threads hold in registers, and a round of merging them by the merge path method, which
 * merge.cuh describes. Besides the macros of key.cuh, the planner defines:
 *
 *   GS_ITEMS          the keys that a thread holds. It is odd, so that neighbouring threads use
 *                     different banks of shared memory.
 *   GS_BY_ADDRESS     1 if keys are so large that their addresses are held instead
 *   GS_CHECKED        1 if the order may contradict itself, or the input may not be sorted
 *   GS_NUMBERED       1 if each key's first slot in the block must be known at the end
 *   GS_SHARED_BYTES   the dynamic shared memory that the launch provides
 */
#pragma once
#include "key.cuh"
#include "shuffle.cuh"

constexpr int GS_SLOTS = GS_THREADS * GS_ITEMS;

/* A held key is whole words, so that choosing between two needs no memory. */
#if GS_BY_ADDRESS
typedef gs_words<const gs_key *> gs_held_words;
#else
typedef gs_words<gs_key> gs_held_words;
#endif
struct alignas(sizeof(gs_held_words) % 16 == 0  ? 16
               : sizeof(gs_held_words) % 8 == 0 ? 8
                                                : 4) gs_held : gs_held_words {};

#if GS_BY_ADDRESS
GS_FN gs_held gs_hold(const gs_key *key) {
    return {gs_to_words(key)};
}

GS_FN const gs_key &gs_key_of(const gs_held &held) {
    return *gs_from_words(held);
}
#else
GS_FN gs_held gs_hold(const gs_key *key) {
    return {gs_to_words(gs_key(*key))};
}

GS_FN gs_key gs_key_of(const gs_held &held) {
    return gs_from_words(held);
}
#endif

GS_FN gs_held gs_choose(bool takes_first, const gs_held &first, const gs_held &second) {
    gs_held chosen;
#pragma unroll
    for (int k = 0; k < gs_held::count; k++)
        chosen.at[k] = takes_first ? first.at[k] : second.at[k];
    return chosen;
}

GS_FN bool gs_precedes(const gs_scalars &scalars, const gs_held &a, const gs_held &b) {
    return gs_before(scalars, gs_key_of(a), gs_key_of(b));
}

/* Thread t owns the slots from t * GS_ITEMS on. */
struct gs_shared {
    gs_held keys[GS_SLOTS];
    uint16_t numbers[GS_NUMBERED ? GS_SLOTS : 2];
    unsigned cuts[GS_CHECKED ? GS_THREADS : 1];
    /* For the first thread of a merge: its number of threads if its cuts crossed. It starts as 0.
     */
    unsigned crossed[GS_CHECKED ? GS_THREADS : 1];
};
static_assert(sizeof(gs_shared) <= GS_SHARED_BYTES);

/* A thread's keys, and the slot in which each started. */
struct gs_items {
    gs_held keys[GS_ITEMS];
    unsigned numbers[GS_ITEMS];

    __forceinline__ void store(gs_shared &shared) const {
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
            shared.keys[threadIdx.x * GS_ITEMS + k] = keys[k];
            if constexpr (GS_NUMBERED)
                shared.numbers[threadIdx.x * GS_ITEMS + k] = numbers[k];
        }
    }

    /* number_of(slot) gives the numbers. */
    __forceinline__ void load(const gs_shared &shared, auto number_of) {
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
            const unsigned slot = threadIdx.x * GS_ITEMS + k;
            keys[k] = shared.keys[slot];
            numbers[k] = GS_NUMBERED ? number_of(slot) : 0;
        }
    }
};

/* Returns the first of the slots that this lane copies to or from global memory. A warp copies its
 * own threads' slots, and its lanes take them in turn, so the others follow GS_WARP apart.
 *
 * The thread's number is read in a way that the compiler must repeat. Otherwise it would keep what
 * it derives for each of those slots in a register, all through the merging. */
GS_FN unsigned gs_first_striped_slot() {
    unsigned thread;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    return thread / GS_WARP * (GS_WARP * GS_ITEMS) + thread % GS_WARP;
}

/* A barrier for each aligned group of this many threads, a power of two. The whole block calls it.
 */
GS_FN void gs_sync_group(unsigned threads) {
    if (threads <= GS_WARP)
        __syncwarp();
    else
        __syncthreads();
}

/* Returns how many of the first `taken` elements of a merge come from its first run.
 * b_goes_first(b, a) says whether element b of the second run goes before element a of the first.
 */
template <class Index>
GS_FN Index gs_find_cut(Index a_count, Index b_count, Index taken, auto b_goes_first) {
    Index low = taken - min(taken, b_count);
    Index high = min(taken, a_count);
    while (low < high) {
        const Index middle = (low + high) / 2;
        if (b_goes_first(taken - 1 - middle, middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Merges the slots [a, a_end) and [b, b_end), which are not both empty, until the thread is full. A
 * run that is used up leaves its last key behind, so the comparison only ever sees real keys. */
GS_FN void gs_merge_slots(const gs_scalars &scalars, const gs_shared &shared, gs_items &items,
                          unsigned a, unsigned a_end, unsigned b, unsigned b_end, auto number_of) {
    gs_held x = shared.keys[a < a_end ? a : b];
    gs_held y = shared.keys[b < b_end ? b : a];
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        const bool takes_b = (b < b_end) & ((a >= a_end) | gs_precedes(scalars, y, x));
        items.keys[k] = gs_choose(takes_b, y, x);
        if constexpr (GS_NUMBERED)
            items.numbers[k] = number_of(takes_b ? b : a);
        a += !takes_b;
        b += takes_b;
        if (!takes_b && a < a_end)
            x = shared.keys[a];
        if (takes_b && b < b_end)
            y = shared.keys[b];
    }
}

/* Each aligned group of `threads` merges the first `a_count` of its slots with the rest of its
 * `count`, into its threads' items. The whole block calls it. It starts and ends with a barrier.
 *
 * The threads search for their cuts independently. If the order contradicts itself, two cuts may
 * cross, which would repeat some keys and lose others. The group then keeps its keys as they are.
 */
GS_FN void gs_merge_group(const gs_scalars &scalars, gs_shared &shared, gs_items &items,
                          unsigned threads, unsigned a_count, unsigned count, auto number_of) {
    const unsigned leader = threadIdx.x & -threads;
    const unsigned taken = min((threadIdx.x - leader) * GS_ITEMS, count);
    const unsigned own = min(count - taken, GS_ITEMS);
    const unsigned a_start = leader * GS_ITEMS;
    const unsigned b_start = a_start + a_count;
    gs_sync_group(threads);
    const unsigned cut = gs_find_cut(a_count, count - a_count, taken, [&](unsigned b, unsigned a) {
        return gs_precedes(scalars, shared.keys[b_start + b], shared.keys[a_start + a]);
    });
    unsigned a_end = a_count;
    unsigned b_end = count - a_count;
    bool crosses = false;
    if constexpr (GS_CHECKED) {
        shared.cuts[threadIdx.x] = cut;
        gs_sync_group(threads);
        if (taken + own < count) {
            a_end = shared.cuts[threadIdx.x + 1];
            b_end = taken + own - a_end;
        }
        crosses = a_end - cut > own;
        if (crosses)
            atomicExch(&shared.crossed[leader], threads);
    }
    if (own && !crosses)
        gs_merge_slots(scalars, shared, items, a_start + cut, a_start + a_end,
                       b_start + taken - cut, b_start + b_end, number_of);
    gs_sync_group(threads);
    if (GS_CHECKED && shared.crossed[leader] == threads)
        items.load(shared, number_of);
}
