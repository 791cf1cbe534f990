/* What the planners of folds of segments share: the kernels' arrays, the shape of the tiles of
 * kernels/block/segment_tile.cuh, and the look-back of kernels/block/segment_carry.cuh. */
#ifndef GS_CUDA_SEGMENT_H
#define GS_CUDA_SEGMENT_H

#include "base/integer.h"
#include "common/segment_parameters.h"
#include "core/segment.h"
#include "cuda/launch.h"

/* A launch of a kernel that folds segments, as it is being planned. */
typedef struct gs_segment_launch {
    gs_launcher launcher;
    gs_job job; /* the fold's, with no dimensions, as these kernels take no geometry */
    const gs_segment_fold *work;
    const gs_sparse_product *product; /* or NULL */
    gs_segment_arrays arrays;
    gs_segment_grid grid;
} gs_segment_launch;

/* Starts planning, and defines the macros of segment_values.cuh. `product` may be NULL. */
gs_status gs_segment_launch_start(gs_segment_launch *launch, gs_call *call,
                                  const gs_segment_fold *work, const gs_sparse_product *product);

/* Does the same again for another launch on the same arrays. */
gs_status gs_segment_launch_restart(gs_segment_launch *launch);

/* Whether one warp's tile should have all the columns. */
bool gs_segment_is_narrow(const gs_segment_launch *launch);

/* Returns the most elements that can move in one access, a power of two. With `down`, the access
 * may go on from row to row. Otherwise the number divides the width. */
int64_t gs_segment_pack(const gs_segment_launch *launch, bool down);

/* The macros of segment_tile.cuh. */
typedef struct gs_segment_tile {
    int64_t run, columns, team_warps, pack;
    bool down;
} gs_segment_tile;

/* Chooses a tile that one warp moves by itself. It has all the columns, or with `by_columns` one.
 * A run has about `bytes` of accumulators. */
gs_segment_tile gs_segment_warp_tile(const gs_segment_launch *launch, bool by_columns,
                                     int64_t bytes);

/* Returns the bytes of shared memory in a gs_tile. */
int64_t gs_segment_tile_bytes(const gs_segment_launch *launch, const gs_segment_tile *tile);

void gs_segment_define_tile(gs_segment_launch *launch, const gs_segment_tile *tile);

/* Returns the size of a gs_tail of that many columns. */
int64_t gs_segment_tail_bytes(const gs_segment_launch *launch, int64_t columns);

/* Returns how many blocks should fit on a multiprocessor, given the tuning table's number. Long
 * code and large accumulators need the registers of several. */
int64_t gs_segment_resident(const gs_segment_launch *launch, int64_t columns, int64_t threads,
                            int64_t wanted);

/* Sets the grid, for blocks that have `x` parts of `columns` side by side. Returns the look-back
 * that it needs. */
gs_look_back gs_segment_grid_set(gs_segment_launch *launch, int64_t tiles, int64_t x,
                                 int64_t columns);

/* Add the launches of a reduction, or of a scan, that has results. */
gs_status gs_cuda_reduce_segments(gs_call *call, const gs_segment_fold *work,
                                  const gs_sparse_product *product);
gs_status gs_cuda_scan_segments(gs_call *call, const gs_segment_fold *work);

/* Adds a launch that checks the offsets, and sets the bits of their heads. */
gs_status gs_cuda_mark_offsets(gs_call *call, const gs_segments *segments, gs_heads heads);

#endif
