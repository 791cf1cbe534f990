/* Runs a row program, whose steps src/core/rows.h describes. A team of threads takes each row
 * (row_team.cuh). All of them run its row phases, and they share the elements in its passes.
 *
 * A tile is what a team has in registers at once: GS_UNROLL packs for each thread. GS_MODE is one
 * of these:
 *
 *   GS_ROW_HELD       The row is one tile. It is read once, and its variables stay in registers.
 *   GS_ROW_STREAMED   Each pass reads the tiles in turn, and runs the earlier passes on them again
 *                     to get its variables. Without GS_CAN_REPLAY it keeps those in memory instead,
 *                     which takes GS_SPILLED_BYTES for each element.
 *   GS_ROW_SPLIT      The same, but several blocks share the tiles, and a launch runs one pass. The
 *                     last block to finish combines the blocks' totals, always in the same order.
 *
 * Besides the macros of row_symbols.cuh and row_team.cuh, the planner defines:
 *
 *   GS_KEPT              the dimensions before this one number the rows
 *   GS_MAY_REPEAT        1 if a team past the last row may compute that row too, and store nothing.
 *                        The passes then need no branch round them, which saves registers.
 *   GS_PREFETCH_BLOCKS   how many rows ahead to prefetch, or 0. A team then has whole warps.
 *   GS_SECTOR_POINTS     the elements that fill a sector
 *   GS_SKEWED_BY         an operand, or -1. Packs start where it is aligned, so a row may start in
 *                        the middle of its first pack.
 *   GS_SKEWED_SIZE       the size of that operand's elements
 *   GS_FULL_PACKS        how many of a thread's first packs are known to end within the row
 *   GS_PARTIAL_BYTES     the size of the largest total
 *   GS_HAS_LOOPS         1 if a pass may run more than once, or not at all
 *   GS_STEPS(X)          X(number, has_pass, has_test, test, exit, next) for each step
 *   GS_END               the label that follows the last step
 */
#include "row_extent.h"
#include "row_team.cuh"

constexpr gs_index GS_STRIDE = GS_CLUSTER * GS_Y * GS_PACK; /* between the packs of a thread */
constexpr gs_index GS_TILE = GS_STRIDE * GS_UNROLL;

/* A thread adds at most this many tiles' totals one after another, which bounds the error. */
constexpr int GS_SERIAL_TILES = 32;

/* The pass of a step, and those of all earlier steps, as sets of phases. */
template <int STEP>
constexpr uint64_t GS_PASS = 2ull << 2 * STEP;
template <int STEP>
constexpr uint64_t GS_EARLIER_PASSES = 0xaaaaaaaaaaaaaaaaull & (GS_PASS<STEP> - 1);

/* One thread's part in running the program on a row. */
struct gs_row_thread {
    const gs_geometry &geometry;
    const gs_scalars &scalars;
    const gs_row_extent &extent;
    unsigned group, chunk; /* its block's position across the rows, and along them */
    unsigned rank;         /* in its team */
    gs_index number;       /* of its row */
    bool has_row;
    bool all_have_started; /* of the cluster's blocks */
    gs_offsets start;      /* of the row */
    gs_offset skew;        /* the elements of the first pack that come before the row */
    gs_row_symbols row;
    gs_pack_symbols packs[GS_UNROLL];

    __forceinline__ bool works() const {
        return GS_MAY_REPEAT || has_row;
    }

    __forceinline__ void begin() {
        const unsigned blocks = GS_MODE == GS_ROW_SPLIT ? extent.chunks : GS_CLUSTER;
        /* Blocks that run together should be neighbours in memory. */
        const bool is_across = GS_MODE == GS_ROW_SPLIT && GS_X > 1;
        group = is_across ? blockIdx.x % extent.groups : blockIdx.x / blocks;
        chunk = is_across ? blockIdx.x / extent.groups : blockIdx.x % blocks;
        rank = blockIdx.x % GS_CLUSTER * GS_Y + gs_team_y();
        const gs_index own = (gs_index)group * (GS_THREADS / GS_Y) +
                             threadIdx.x / (GS_X * GS_Y) * GS_X + gs_team_x();
        has_row = GS_THREADS == GS_Y || own < (gs_index)extent.rows;
        number = has_row ? own : (gs_index)extent.rows - 1;
        start = gs_advance<0, GS_KEPT>({}, geometry, number);
#if GS_SKEWED_BY >= 0
        skew = (uint64_t)(geometry.operands[GS_SKEWED_BY].data + start.of[GS_SKEWED_BY]) /
               GS_SKEWED_SIZE % GS_PACK;
#endif
#if GS_CLUSTER > 1
        gs_cluster_arrive();
#endif
        if (works())
            row.load(geometry, start);
    }

    /* Calls visit(u, offsets, range) for each of the thread's packs in a tile. */
    __forceinline__ void for_packs(gs_index tile, auto visit) {
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            const gs_offset position = tile * GS_TILE + u * GS_STRIDE + rank * GS_PACK - skew;
            const gs_offset left = (gs_offset)extent.length - position;
            gs_range range = {0, GS_PACK};
            if (GS_SKEWED_BY >= 0 && u == 0 && position < 0)
                range.first = -position;
            if (u >= GS_FULL_PACKS && left < GS_PACK)
                range.end = GS_RAGGED && left > 0 ? left : 0;
            visit(u, gs_advance<GS_KEPT, GS_NDIM>(start, geometry, position), range);
        }
    }

    /* Prefetches into L2 a row that a later team will hold. A multiprocessor has room for few large
     * teams, and DRAM would otherwise be idle while those fold and compute. */
    __forceinline__ void prefetch() const {
        constexpr gs_index STEP = GS_CLUSTER * GS_Y * GS_SECTOR_POINTS;
        const gs_index later = number + GS_PREFETCH_BLOCKS;
        if (later >= (gs_index)extent.rows)
            return;
        const gs_offsets offsets = gs_advance<0, GS_KEPT>({}, geometry, later);
        if constexpr (GS_PREFETCHES_IN_BULK && GS_NDIM == GS_KEPT + 1) {
            /* Each warp asks for an equal part. */
            constexpr gs_index PART = GS_WARP * GS_PACK * GS_UNROLL;
            const gs_index first = rank / GS_WARP * PART;
            if (gs_lane() == 0 && first < (gs_index)extent.length)
                packs[0].prefetch_in_bulk(geometry,
                                          gs_advance<GS_KEPT, GS_NDIM>(offsets, geometry, first),
                                          (unsigned)min((gs_index)extent.length - first, PART));
            return;
        }
#pragma unroll
        for (gs_index first = 0; first < GS_TILE; first += STEP) {
            const gs_index position = first + rank * GS_SECTOR_POINTS;
            if (position < (gs_index)extent.length)
                packs[0].prefetch(geometry,
                                  gs_advance<GS_KEPT, GS_NDIM>(offsets, geometry, position));
        }
    }

    /* Runs a step's pass on a tile, and adds its terms to `totals`. The loads from DRAM are all
     * issued first, and the stores last, so that no load has to wait for a store. */
    template <int STEP>
    __forceinline__ void run_tile(gs_index tile, gs_row_symbols &totals) {
        constexpr bool REPLAYS = GS_MODE != GS_ROW_HELD && GS_CAN_REPLAY;
        constexpr uint64_t RUN = GS_PASS<STEP> | (REPLAYS ? GS_EARLIER_PASSES<STEP> : 0);
        constexpr uint64_t DONE =
            GS_MODE == GS_ROW_HELD && !GS_HAS_LOOPS ? GS_EARLIER_PASSES<STEP> : 0;
        constexpr size_t COUNT = GS_THREADS * GS_UNROLL * GS_PACK;
        char *spilled = extent.spilled + (group * extent.tiles + tile) * (COUNT * GS_SPILLED_BYTES);
        for_packs(tile, [&](int u, const gs_offsets &offsets, gs_range range) {
            if constexpr (GS_MODE != GS_ROW_HELD)
                packs[u] = {};
            packs[u].load<RUN, DONE, false, false>(geometry, offsets, range);
            packs[u].spill<RUN, false>(spilled, COUNT, u);
        });
        if constexpr (GS_PREFETCH_BLOCKS && STEP == 0)
            prefetch();
        for_packs(tile, [&](int u, const gs_offsets &offsets, gs_range range) {
            packs[u].load<RUN, DONE, false, true>(geometry, offsets, range);
        });
        for_packs(tile, [&](int u, const gs_offsets &offsets, gs_range range) {
            gs_row_symbols of_pack;
            gs_clear_totals<STEP>(of_pack);
            packs[u].load<RUN, DONE, true, false>(geometry, offsets, range);
            packs[u].load<RUN, DONE, true, true>(geometry, offsets, range);
            gs_for_range(range, [&](int k) {
#pragma unroll
                for (int step = REPLAYS ? 0 : STEP; step <= STEP; step++)
                    packs[u].compute(scalars, row, k, 2 * step + 1);
                gs_for_folds<STEP>([&](auto fold) {
                    auto term = fold.term(packs[u], k);
                    fold.total(of_pack) = k == 0 ? term : fold.combine(fold.total(of_pack), term);
                });
            });
            gs_add_totals<STEP>(totals, of_pack);
        });
        for_packs(tile, [&](int u, const gs_offsets &offsets, gs_range range) {
            if (has_row)
                packs[u].store<GS_PASS<STEP>>(geometry, offsets, range);
            packs[u].spill<RUN, true>(spilled, COUNT, u);
        });
    }

    /* Runs a pass on the block's tiles. Every other pass goes backwards, so that it starts with
     * what is still in L2. */
    template <int STEP>
    __forceinline__ void run_tiles() {
        const gs_index tiles = (gs_index)extent.tiles;
        const unsigned chunks = GS_MODE == GS_ROW_SPLIT ? extent.chunks : 1;
#pragma unroll 1
        for (gs_index tile = chunk; tile < tiles;) {
            gs_row_symbols of_run;
            gs_clear_totals<STEP>(of_run);
#pragma unroll 1
            for (int k = 0; k < GS_SERIAL_TILES && tile < tiles; k++, tile += chunks) {
                gs_row_symbols of_tile;
                gs_clear_totals<STEP>(of_tile);
                run_tile<STEP>(STEP % 2 ? tiles - 1 - tile : tile, of_tile);
                gs_add_totals<STEP>(of_run, of_tile);
            }
            gs_add_totals<STEP>(row, of_run);
        }
    }

    /* Where a block's total of a split row is kept. The row's own total comes after the last. */
    template <class Fold>
    __forceinline__ auto &partial(Fold, unsigned block) {
        size_t slot = ((size_t)Fold::NUMBER * extent.groups + group) * (extent.chunks + 1) + block;
        char *totals = extent.partials + slot * GS_X * GS_PARTIAL_BYTES;
        return ((typename Fold::type *)totals)[gs_team_x()];
    }

    template <int STEP>
    __forceinline__ void publish_totals(unsigned block) {
        if (rank == 0)
            gs_for_folds<STEP>([&](auto fold) { partial(fold, block) = fold.total(row); });
    }

    /* Combines the totals of a split row's blocks. Returns whether this block is to go on with the
     * program, which only the last one does, after the last pass. */
    template <int STEP>
    __forceinline__ bool combine_blocks() {
        publish_totals<STEP>(chunk);
        if (!gs_is_last_block(extent.arrived + group, extent.chunks))
            return false;
        gs_clear_totals<STEP>(row);
#pragma unroll 4
        for (unsigned block = rank; block < extent.chunks; block += GS_Y)
            gs_for_folds<STEP>([&](auto fold) {
                fold.total(row) = fold.combine(fold.total(row), partial(fold, block));
            });
        gs_combine_in_block<STEP>(row);
        publish_totals<STEP>(extent.chunks);
        return extent.is_last;
    }

    /* Runs a step's pass and its folds. Returns false if the block has nothing more to do. */
    template <int STEP>
    __forceinline__ bool run_pass() {
        if (GS_MODE == GS_ROW_SPLIT && STEP != extent.step) {
            gs_for_folds<STEP>([&](auto fold) { fold.total(row) = partial(fold, extent.chunks); });
            return true;
        }
        gs_clear_totals<STEP>(row);
        if constexpr (GS_MODE == GS_ROW_HELD) {
            if (works())
                run_tile<STEP>(0, row);
        } else if (works()) {
            run_tiles<STEP>();
        }
        gs_combine_in_block<STEP>(row);
#if GS_CLUSTER > 1
        gs_combine_in_cluster<STEP>(row, all_have_started);
#endif
        if constexpr (GS_MODE == GS_ROW_SPLIT)
            return combine_blocks<STEP>();
        return true;
    }

    __forceinline__ void run_row_phase(int step) {
        if (works())
            packs[0].compute(scalars, row, 0, 2 * step);
    }

    /* Whether any row that shares barriers or shuffles with this one has the flag set. */
    __forceinline__ bool any(bool flag) const {
        return GS_WARPS > 1 ? __syncthreads_or(flag) : __any_sync(GS_ALL_LANES, flag);
    }

    __forceinline__ void end() const {
        if constexpr (gs_row_symbols::HAS_OUTPUTS) {
            /* The others may not yet have read the old values. */
            if (GS_WARPS > 1)
                __syncthreads();
            else
                __syncwarp();
            if (has_row && rank == 0)
                row.store(geometry, start);
        }
    }
};

#define GS_RUN_STEP(n, has_pass, has_test, test, exit, next)                                       \
    step##n : thread.run_row_phase(n);                                                             \
    if (has_test && !thread.any(thread.row.symbol##test.value))                                    \
        goto step##exit;                                                                           \
    if constexpr (has_pass)                                                                        \
        if (!thread.run_pass<n>())                                                                 \
            return;                                                                                \
    goto step##next;

extern "C" __global__ void
#if GS_CLUSTER > 1
__cluster_dims__(GS_CLUSTER, 1, 1)
#endif
    __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
        gs_map_rows(const __grid_constant__ gs_geometry geometry,
                    const __grid_constant__ gs_scalars scalars,
                    const __grid_constant__ gs_row_extent extent) {
    gs_await_previous();
    gs_row_thread thread = {geometry, scalars, extent};
    thread.begin();
    goto step0;
    GS_STEPS(GS_RUN_STEP)
GS_END:
    thread.end();
}
