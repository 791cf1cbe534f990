/* A matrix product on tensor cores, as its kernels take it.
 *
 * A line is a row of `a` or a column of `b`. A step is 128 bytes of each line of a tile. */
#ifndef GS_COMMON_TENSOR_H
#define GS_COMMON_TENSOR_H

#include "product.h"

/* What the tensor cores are given. A step of GS_AS_HALVES is the high f16 halves of 32 floats, and
 * then their low halves: see halves.cuh. */
typedef enum gs_encoding { GS_AS_F16, GS_AS_BF16, GS_AS_TF32, GS_AS_HALVES } gs_encoding;

/* A warp has a strip of a tile's rows. Copies and packing go by blocks of lines. */
enum { GS_STEP_BYTES = 128, GS_TILE_ROWS = 128, GS_STRIP_ROWS = 16, GS_BLOCK_LINES = 64 };

/* The bits of a line's largest magnitude, and how many elements are too far below it. */
typedef struct gs_line {
    uint32_t largest, tiny;
} gs_line;

/* One input on its way to the tensor cores. Its lines are the rows of layout.a and layout.c, and
 * the batch has each matrix once. */
typedef struct gs_packing {
    gs_product_layout layout; /* from `a` to `c`, with k padded to n */
    gs_line *lines;           /* GS_LINES_OF(m) for each matrix, zeroed */
    int64_t blocks, along_k;
} gs_packing;

/* Whole tiles, so that the product need not test for their edges. */
#define GS_LINES_OF(lines)                                                                         \
    (((lines) + 2 * GS_TILE_ROWS - 1) / (2 * GS_TILE_ROWS) * 2 * GS_TILE_ROWS)

typedef struct gs_tensor_work {
    gs_parts parts;
    int64_t turns;           /* of a cluster, which has neighbouring tiles down a column */
    int64_t spacing[3];      /* divides every offset of a matrix in its batch */
    const gs_line *lines[2]; /* these two with GS_AS_HALVES */
    uint8_t *rejected;       /* 1 or 0 for each strip of each tile, in C order */
} gs_tensor_work;

/* The driver's description of `a`, `b` and `c` for bulk copies. */
typedef struct gs_tensor_maps {
    GS_ALIGNAS(128) char of[3][128];
} gs_tensor_maps;

#endif
