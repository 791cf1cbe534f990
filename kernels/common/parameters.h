/* The parameters of our CUDA kernels, and the sizes that a kernel and its planner must agree on.
 * The planners in src/cuda and the kernels both include this file, so each is defined once.
 *
 * Parameters that the cpu back end uses too are in work.h, bins.h, random.h and product.h, and
 * those of the tensor cores' kernels are in tensor.h. */
#ifndef GS_COMMON_PARAMETERS_H
#define GS_COMMON_PARAMETERS_H

#include "work.h"

enum { GS_WARP = 32 };

/* One dimension of a job. A kernel divides by `extent` without a division instruction, as n /
 * extent = (the high word of n * magic + n) >> shift (Granlund and Montgomery, PLDI 1994). */
typedef struct gs_dimension {
    uint64_t extent, magic, shift;
} gs_dimension;

/* The layout of a job's geometry, which depends on its rank and its number of operands. It holds
 * a gs_dimension for each dimension, and then a record for each operand: the operand's address,
 * followed by its stride in bytes along each dimension. These give offsets and sizes in bytes.
 * The planner writes by them, and block/geometry.cuh asserts that its struct agrees. */
#define GS_GEOMETRY_DATA_AT(ndim, operand)                                                         \
    ((ndim) * sizeof(gs_dimension) + (operand) * (sizeof(char *) + (ndim) * sizeof(int64_t)))
#define GS_GEOMETRY_STRIDES_AT(ndim, operand) (GS_GEOMETRY_DATA_AT(ndim, operand) + sizeof(char *))
#define GS_GEOMETRY_BYTES(ndim, operands) GS_GEOMETRY_DATA_AT(ndim, operands)

/* A node of the look-back tree in block/lookback.cuh has 2^GS_LEVEL_BITS children. */
enum { GS_LEVEL_BITS = 5 };

/* The size of a node of that tree, for a total of `bytes`: each 32 bits of it take a 64-bit
 * word. */
#define GS_NODE_BYTES(bytes) (((bytes) + 3) / 4 * 8)

/* What a thread of device/zero.cu stores. */
enum { GS_ZERO_BYTES = 16 };

/* How device/map.cu divides its job. */
typedef struct gs_map_tiling {
    uint64_t count;        /* points in the job */
    uint64_t stripes;      /* 1 unless GS_STRIPED */
    uint64_t stripe_tiles; /* tiles in each stripe */
} gs_map_tiling;

/* The matrix that device/transpose.cu sees. */
typedef struct gs_transpose_tiling {
    uint64_t rows, cols;   /* its size in elements */
    uint64_t down, across; /* its size in tiles */
} gs_transpose_tiling;

/* The size of a reduction or a scan, and of its grid; see block/layout.cuh. */
typedef struct gs_fold_extent {
    int64_t results; /* independent folds */
    int64_t length;  /* values in each */
    int64_t groups;  /* blocks across the results */
    int64_t chunks;  /* blocks along the folded direction */
} gs_fold_extent;

/* How one pass of device/reduce.cu divides the folded direction. */
typedef struct gs_chunking {
    uint64_t rounds;      /* stretches that each warp folds */
    int64_t chunk_stride; /* bytes between the partial results of consecutive chunks */
} gs_chunking;

/* The axis that the indices of device/indexed.cu select along. */
typedef struct gs_indexed_axis {
    int64_t extent;
    int64_t stride; /* in bytes */
} gs_indexed_axis;

/* The operands of device/indexed.cu, in the order of gs_indexing. */
enum {
    GS_WALKED_OPERAND,
    GS_INDICES_OPERAND,
    GS_INDEXED_OPERAND,
    GS_NUMBERS_OPERAND,
    GS_INDEXING_OPERANDS
};

/* The modes of device/indexed.cu beside those of gs_index_mode: the pass before a scatter that
 * decides which of several equal indices is the one that writes, and a pass that prepares for it.
 */
enum { GS_CLAIM = -1, GS_CLEAR_CLAIMS = -2 };

/* The values that a digit of the radix sort can have. A digit is one byte. */
enum { GS_RADIX_DIGITS = 256 };

/* The top bits of a word of the radix sort's look-back are its status, and the rest a count. */
enum { GS_RADIX_STATUS_BITS = 2 };

/* What the kernels of one radix sort share in global memory. All of it starts zeroed. The
 * elements of `totals` and `tiles` are unsigned integers of GS_COUNTER_SIZE bytes. */
typedef struct gs_radix_state {
    unsigned *varying; /* bit p is set if the keys of some row differ in digit p */
    unsigned *tickets; /* [pass]: the counter of block/ticket.cuh */
    void *totals;      /* [row][pass][digit]: how many keys have that digit */
    void *tiles;       /* [tile][digit]: the words of the look-back */
} gs_radix_state;

/* The room for one gs_part of block/merge.cuh, whose four members have the width of an index. */
enum { GS_MERGE_PART_BYTES = 4 * sizeof(uint64_t) };

/* A sliding window. Axes that it lacks come first, with extents of 1. */
typedef struct gs_window {
    gs_axis axes[3];
    const void *weights; /* packed values of the kernel's gs_value, or NULL */
} gs_window;

/* The runs of results that the threads of device/window_direct.cu take. */
typedef struct gs_window_runs {
    uint64_t count;
    gs_dimension along[3]; /* in one member of the batch */
} gs_window_runs;

/* The tiles in one plane of the results of device/window_tiled.cu. */
typedef struct gs_window_tiling {
    uint64_t down, across;
} gs_window_tiling;

/* That kernel reads weights four at a time, so their array in shared memory has this many spare. */
enum { GS_WEIGHT_PADDING = 3 };

#endif
