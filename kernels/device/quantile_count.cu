/* The histograms of one pass of the radix select; see digits.cuh.
 *
 * A warp has the same share of a line in every pass. From the second pass on, it lists the ranks
 * that match a target, and counts those. Once they have all fitted in its room, later passes read
 * that list and not the source. If very many match, they are likely to be equal, so one such rank
 * is counted instead of being listed. So most data is read twice, and no data more than once for
 * each digit. Items past the ends of a line are counted too. They have the worst rank, so they come
 * after every target.
 *
 * The planner also defines GS_ITEMS, the elements that a thread loads at once. */
#include "digits.cuh"
#include "nth.cuh"

typedef gs_rank tile[GS_ITEMS];

/* The part of a line that a warp reads. */
struct share {
    gs_line line;
    gs_index first, end; /* counted from the aligned address before the line */

    /* Calls visit(ranks, valid) for each tile. All lanes make every call. */
    __forceinline__ void read(auto visit) const {
#pragma unroll 1
        for (gs_index at = first; at < end; at += GS_WARP * GS_ITEMS) {
            tile ranks;
            const unsigned valid =
                line.load(ranks, at + gs_lane() * GS_PACK - line.head(), GS_WARP * GS_PACK);
            visit(ranks, valid);
        }
    }
};

GS_FN void count_first_digit(const share &own, unsigned *counters, gs_rank_progress &progress) {
    bool has_nan = false;
    own.read([&](const tile &ranks, unsigned valid) {
        gs_rank greatest = 0;
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
            atomicAdd(counters + (unsigned)(ranks[k] >> (GS_RANK_BITS - GS_FIRST_DIGIT_BITS)), 1);
            greatest = max(greatest, ranks[k]);
        }
        if (GS_INFINITY && greatest == GS_WORST_RANK)
            has_nan |= gs_has_nan(ranks, valid);
    });
    if (GS_INFINITY && __any_sync(GS_ALL_LANES, has_nan) && gs_lane() == 0)
        atomicOr(&progress.has_nan, 1);
}

/* The histograms of a later digit. */
struct histograms {
    gs_digit_place digit;
    gs_rank prefixes[GS_TARGETS];
    unsigned *counters;

    __forceinline__ bool matches(gs_rank rank) const {
        bool is_found = false;
#pragma unroll
        for (int t = 0; t < GS_TARGETS; t++)
            is_found |= (rank & digit.known) == prefixes[t];
        return is_found;
    }

    /* Counts a rank that matches. */
    __forceinline__ void count(gs_rank rank, unsigned times = 1) const {
        int table = GS_TARGETS - 1;
#pragma unroll
        for (int t = GS_TARGETS - 2; t >= 0; t--)
            table = (rank & digit.known) == prefixes[t] ? t : table;
        const unsigned bin = (unsigned)(rank >> digit.shift) % GS_LATER_BINS;
        atomicAdd(counters + table * GS_LATER_BINS + bin, times);
    }
};

/* Returns the first of the warp's ranks that match, of which there must be one. */
GS_FN gs_rank first_matching(const tile &ranks, unsigned matching) {
    gs_rank own = 0;
#pragma unroll
    for (int k = GS_ITEMS - 1; k >= 0; k--)
        own = matching >> k & 1 ? ranks[k] : own;
    return gs_shuffle(own, __ffs(__ballot_sync(GS_ALL_LANES, matching)) - 1);
}

/* Lists the share's ranks that match, and counts at once those for which there is no room. Returns
 * what it has listed, and records that in `kept` if nothing was left out. */
GS_FN gs_rank_listing make_list(const share &own, const histograms &tables, gs_rank *list,
                                unsigned room, gs_rank_listing &kept) {
    constexpr int CROWDED_LANES = GS_WARP / 2;
    unsigned length = 0;
    unsigned repeats = 0;
    gs_rank repeated = 0;
    bool has_repeated = false;
    bool is_whole = true;
    own.read([&](const tile &ranks, unsigned) {
        unsigned matching = 0;
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            matching |= (unsigned)tables.matches(ranks[k]) << k;
        if (!__any_sync(GS_ALL_LANES, matching))
            return;
        if (!has_repeated &&
            __popc(__ballot_sync(GS_ALL_LANES, __popc(matching) > GS_ITEMS / 8)) >= CROWDED_LANES) {
            repeated = first_matching(ranks, matching);
            has_repeated = true;
        }
        if (has_repeated) {
            unsigned equal = 0;
#pragma unroll
            for (int k = 0; k < GS_ITEMS; k++)
                equal |= (unsigned)(ranks[k] == repeated) << k;
            repeats += __popc(equal);
            matching &= ~equal;
            if (!__any_sync(GS_ALL_LANES, matching))
                return;
        }
        const unsigned through = gs_warp_sum_through<unsigned>(__popc(matching));
        const unsigned total = gs_shuffle(through, GS_LAST_LANE);
        if (length + total <= room) {
            gs_rank *next = list + (length + through - __popc(matching));
            gs_for_each<GS_ITEMS>(matching, [&](int k) { *next++ = ranks[k]; });
            length += total;
        } else {
            gs_for_each<GS_ITEMS>(matching, [&](int k) { tables.count(ranks[k]); });
            is_whole = false;
        }
    });
    __syncwarp();
    const gs_rank_listing listing = {
        length + 1, gs_shuffle(gs_warp_sum_through<unsigned>(repeats), GS_LAST_LANE), repeated};
    if (is_whole && gs_lane() == 0)
        kept = listing;
    return listing;
}

GS_FN void count_list(const histograms &tables, const gs_rank *list, gs_rank_listing listing) {
    constexpr int UNROLL = 8;
    const unsigned length = listing.length - 1;
    if (gs_lane() == 0 && listing.repeats && tables.matches((gs_rank)listing.repeated))
        tables.count((gs_rank)listing.repeated, listing.repeats);
#pragma unroll 1
    for (unsigned at = gs_lane(); at < length; at += UNROLL * GS_WARP) {
        gs_rank ranks[UNROLL];
#pragma unroll
        for (int k = 0; k < UNROLL; k++)
            ranks[k] = at + k * GS_WARP < length ? (list + at)[k * GS_WARP] : GS_WORST_RANK;
#pragma unroll
        for (int k = 0; k < UNROLL; k++)
            if (at + k * GS_WARP < length && tables.matches(ranks[k]))
                tables.count(ranks[k]);
    }
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_quantile_count(const gs_line_source source, const gs_rank_search search,
                      const uint32_t pass) {
    __shared__ unsigned counters[GS_COUNTERS];
    gs_await_previous();
    const unsigned used = pass ? GS_TARGETS * GS_LATER_BINS : GS_FIRST_BINS;
    for (unsigned k = threadIdx.x; k < used; k += GS_THREADS)
        counters[k] = 0;
    __syncthreads();

    const unsigned number = blockIdx.x / (unsigned)search.blocks;
    const gs_index warp = (gs_index)blockIdx.x * GS_WARPS + threadIdx.x / GS_WARP;
    const gs_index part = warp - (gs_index)number * (gs_index)search.blocks * GS_WARPS;
    const gs_line line(source, gs_place_of(source, number));
    const gs_index first = part * (gs_index)search.share;
    const share own = {line, first, min(first + (gs_index)search.share, line.length + line.head())};
    gs_rank_progress &progress = search.progress[number];
    if (pass == 0) {
        count_first_digit(own, counters, progress);
    } else if (!progress.has_nan) {
        histograms tables = {.digit = gs_digit_place(pass), .counters = counters};
#pragma unroll
        for (int t = 0; t < GS_TARGETS; t++)
            tables.prefixes[t] = (gs_rank)progress.prefix[t];
        gs_rank *list = (gs_rank *)search.lists + warp * search.room;
        gs_rank_listing &kept = search.listings[warp];
        count_list(tables, list,
                   kept.length ? kept : make_list(own, tables, list, (unsigned)search.room, kept));
    }
    __syncthreads();

    gs_count *totals = (gs_count *)search.counters + (size_t)number * GS_COUNTERS;
    for (unsigned k = threadIdx.x; k < used; k += GS_THREADS)
        if (counters[k])
            atomicAdd(totals + k, counters[k]);
}
