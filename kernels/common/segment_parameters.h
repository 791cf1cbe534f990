/* The parameters of the kernels that fold segments, which their planners fill in. */
#ifndef GS_COMMON_SEGMENT_PARAMETERS_H
#define GS_COMMON_SEGMENT_PARAMETERS_H

#include "keys.h"
#include "segments.h"

/* A matrix in global memory. Strides are in bytes. */
typedef struct gs_strided_rows {
    char *data;
    int64_t row_stride, column_stride;
} gs_strided_rows;

/* What a fold of segments reads and writes. The values that it folds are the rows of `src`; or in a
 * sparse product, row k of them is row columns[k] of `src`, times factors[k]. */
typedef struct gs_segment_arrays {
    gs_strided_rows dst, src;
    int64_t width; /* the columns of both */
    gs_segments segments;
    gs_integers columns;
    const char *factors;
    int64_t source_rows;
    int64_t
        last_column; /* the highest that `columns` can hold and `src` has, or 0 if it has none */
} gs_segment_arrays;

/* How the blocks of a launch divide the matrix. Neighbouring blocks take neighbouring groups of
 * columns, and each group is cut into tiles down the rows. */
typedef struct gs_segment_grid {
    uint32_t groups, tiles;
    uint64_t nodes_per_tree; /* of lookback.cuh */
} gs_segment_grid;

/* One bit for each of the rows from `first` up to `end`, which is set if a segment starts there.
 * `first` is a multiple of GS_HEAD_BITS. */
typedef struct gs_heads {
    uint32_t *words;
    int64_t first, end;
} gs_heads;

enum { GS_HEAD_BITS = 32 }; /* in a word */

/* The consecutive segments that a thread of device/mark_offsets.cu takes. */
enum { GS_MARKED_SEGMENTS = 8 };

/* A lane of device/segment_reduce.cu takes at most this many rows of a tile, and of
 * device/segment_scan.cu too, where their heads must be in one word. */
enum { GS_MAX_RUN = GS_HEAD_BITS };

/* What the blocks of a reduction leave for device/segment_finish.cu; see block/segment_ends.cuh. */
typedef struct gs_tile_ends {
    int64_t *segments; /* for each tile, the first segment that ends in it */
    char *ends;        /* two accumulators for each column of each tile */
} gs_tile_ends;

/* No more partial results than this are added one after another, for the error bound. */
enum { GS_SEGMENT_ROUNDS = 64 };

#endif
