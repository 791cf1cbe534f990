/* The parameters of the kernels that multiply matrices on tensor cores. These words are used
 * throughout them:
 *
 *   line    a row of `a` or a column of `b`
 *   tile    the results of one block: GS_TILE_ROWS rows of 64, 128 or 256 columns
 *   strip   the GS_STRIP_ROWS rows of a tile that one warp has
 *   step    GS_STEP_BYTES along k of each line that a tile needs
 */
#ifndef GS_COMMON_TENSOR_H
#define GS_COMMON_TENSOR_H

#include "product.h"

/* The form in which the tensor cores get their inputs. With GS_AS_HALVES, a step of a line is
 * the high f16 halves of 32 floats and then their low halves; see block/halves.cuh. */
typedef enum gs_encoding { GS_AS_F16, GS_AS_BF16, GS_AS_TF32, GS_AS_HALVES } gs_encoding;

enum {
    GS_STEP_BYTES = 128,
    GS_TILE_ROWS = 128,
    GS_STRIP_ROWS = 16,
    GS_BLOCK_LINES = 64 /* the lines that one bulk copy, or one block that packs, takes */
};

/* What GS_AS_HALVES needs to know of a line. */
typedef struct gs_line {
    uint32_t largest; /* the bits of its largest magnitude */
    uint32_t tiny;    /* how many of its elements are too far below that to be split exactly */
} gs_line;

/* The length of one matrix's array of gs_line. It is rounded up to a whole cluster of two tiles,
 * so that the product need not test for the edge. */
#define GS_PADDED_LINES(lines)                                                                     \
    (((lines) + 2 * GS_TILE_ROWS - 1) / (2 * GS_TILE_ROWS) * 2 * GS_TILE_ROWS)

/* One input that device/matmul_pack.cu copies from layout.a to layout.c. In both, the rows are
 * the input's lines, and there are layout.m of them. The copy pads each from layout.k to
 * layout.n elements. The batch has each distinct matrix once. */
typedef struct gs_packing {
    gs_product_layout layout;
    gs_line *lines;  /* GS_PADDED_LINES(m) for each matrix, zeroed; only with GS_AS_HALVES */
    int64_t blocks;  /* of the grid, that work on this input; 0 if it needs no packing */
    int64_t along_k; /* whether the source's neighbours in memory are in one line */
} gs_packing;

/* Both inputs, which one launch packs. */
typedef struct gs_packings {
    gs_packing of[2];
} gs_packings;

/* A packing thread writes this many elements at once, so a packed line is a multiple of it. */
enum { GS_PACKING_RUN = 8 };

/* What the product's kernel needs besides the layout and the factors. */
typedef struct gs_tensor_plan {
    gs_parts parts;
    int64_t cluster_tiles;   /* in all. One is a tile for each block of a cluster, down a column. */
    int64_t spacing[3];      /* bytes that divide the offset of every matrix in its batch */
    const gs_line *lines[2]; /* only with GS_AS_HALVES */
    uint8_t *rejected; /* only with GS_AS_HALVES: 1 or 0 for each strip of each tile, in C order */
} gs_tensor_plan;

/* A CUtensorMap for each matrix: the driver's description of it for bulk copies. */
typedef struct gs_tensor_maps {
    GS_ALIGNAS(128) char of[3][128];
} gs_tensor_maps;

/* The dynamic shared memory of device/matmul_hopper.cu: its ring of inputs, and then all the
 * rest. */
enum {
    GS_HOPPER_RING_BYTES = 192 << 10,
    GS_HOPPER_SHARED_BYTES = GS_HOPPER_RING_BYTES + (34 << 10)
};

#endif
