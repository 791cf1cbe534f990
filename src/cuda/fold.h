/* What the planners of reductions and scans share: the choice of how a block's threads divide a
 * fold. kernels/block/layout.cuh explains the arrangement and its words. */
#ifndef GS_CUDA_FOLD_H
#define GS_CUDA_FOLD_H

#include "base/integer.h"
#include "cuda/launch.h"

enum {
    GS_FOLD_SHARED_BYTES = 32 << 10, /* the most for the warps' totals, or for parked stretches */
    GS_FULL_BLOCK = 1024             /* threads */
};

/* How a block's threads share a fold. The members are the macros of layout.cuh. */
typedef struct gs_fold_layout {
    const gs_fold *fold;
    gs_fold_extent extent;
    int fast, pack;
    int64_t width; /* the results that a pack has values for */
    int64_t depth; /* a pack's values for each of them */
    int64_t threads, x, y, unroll;
} gs_fold_layout;

/* Starts a layout: chooses the direction and the length of packs. */
gs_fold_layout gs_fold_choose_pack(const gs_fold *fold);

/* Chooses x, y and unroll, for a layout whose `threads` is set. A team gets as many threads as
 * its length has work for. A single result always gets the whole block, so that one compiled
 * kernel serves every length. */
void gs_fold_choose_team(gs_fold_layout *layout, const gs_tuning *tuning, int64_t most_x,
                         int64_t most_unroll);

/* Defines the macros of layout.cuh, and passes the scalars and the extent. `lifted` is
 * GS_LIFTED. */
void gs_fold_define_layout(gs_launcher *launcher, const gs_fold_layout *layout, bool lifted);

/* Whether scan_columns.cu can do a scan, and would have enough work for its threads. */
bool gs_scan_fits_columns(const gs_fold_layout *layout, const gs_tuning *tuning);

/* Whether a scan should go to scan_columns.cu, given the layout that scan.cu would have. */
bool gs_scan_suits_columns(const gs_fold_layout *layout, const gs_tuning *tuning);

/* Adds a launch of that kernel, for a launcher that has been started on the fold's job. */
gs_status gs_add_column_scan(gs_launcher *launcher, const gs_fold *fold);

/* Returns the size of the accumulators for one pack's results. */
static inline int64_t gs_fold_row_bytes(const gs_fold_layout *layout) {
    return layout->width * layout->fold->acc_size;
}

/* Returns how many values of each result a team takes at once. */
static inline int64_t gs_fold_tile_length(const gs_fold_layout *layout) {
    return layout->y * layout->unroll * layout->depth;
}

/* Returns how many blocks it takes to cover the results, with teams of `y` threads. */
static inline int64_t gs_fold_count_groups(const gs_fold_layout *layout, int64_t y) {
    return gs_ceil_div(layout->extent.results * y, layout->threads * layout->width);
}

/* Returns the fewest threads of a team that still read whole cache lines together. */
static inline int64_t gs_fold_least_team(const gs_fold_layout *layout, const gs_tuning *tuning) {
    return gs_pow2_floor(tuning->segment_lanes / layout->x);
}

#endif
