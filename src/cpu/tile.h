/* Walks through a job in two-dimensional tiles, moves tiles between types and layouts, and runs
 * a job's element function on them. */
#ifndef GS_CPU_TILE_H
#define GS_CPU_TILE_H

#include "cpu/cpu.h"

/* A rectangle of a job's points, and where it lies in each operand. */
typedef struct gs_tile {
    int64_t rows, cols;
    gs_plane planes[GS_MAX_OPERANDS];
} gs_tile;

/* Sets `tile` to the largest one that starts at point `first` and has at most `count` points.
 * Points are counted in C order over the job's first `ndim` dimensions, and the columns run
 * along the last of those. */
void gs_tile_at(gs_tile *tile, const gs_job *job, int ndim, int64_t first, int64_t count);

typedef struct gs_typed_plane {
    gs_plane plane;
    gs_dtype dtype;
    int size;
} gs_typed_plane;

/* Returns a plane at `data` whose rows are `cols` consecutive elements of `size` bytes. */
static inline gs_plane gs_packed_plane(char *data, int64_t cols, int64_t size) {
    return (gs_plane){.data = data, .row_stride = cols * size, .col_stride = size};
}

/* Returns a single row of elements that are `stride` bytes apart. */
static inline gs_plane gs_row_plane(char *data, int64_t stride) {
    return (gs_plane){.data = data, .col_stride = stride};
}

/* Returns a plane of numbers of a built-in type. */
static inline gs_typed_plane gs_plane_of_dtype(gs_plane plane, gs_dtype dtype) {
    return (gs_typed_plane){.plane = plane, .dtype = dtype, .size = gs_dtypes[dtype].size};
}

/* Returns a plane that has the element type of an operand, which may be a struct. */
static inline gs_typed_plane gs_plane_like(gs_plane plane, const gs_operand *operand) {
    return (gs_typed_plane){.plane = plane, .dtype = operand->dtype, .size = operand->size};
}

static inline bool gs_plane_is_packed(gs_plane plane, int size, int64_t rows, int64_t cols) {
    return (cols == 1 || plane.col_stride == size) &&
           (rows == 1 || plane.row_stride == cols * size);
}

/* Returns the part of a plane from (row, col) on. The arithmetic is on integers, because an
 * index operand's `data` is not a real address. */
static inline gs_plane gs_plane_at(gs_plane plane, int64_t row, int64_t col) {
    plane.data = (char *)((uintptr_t)plane.data +
                          (uintptr_t)(row * plane.row_stride + col * plane.col_stride));
    return plane;
}

/* Copies elements of `size` bytes. The planes may be the same memory, but must not overlap in
 * any other way. */
void gs_tile_move(gs_plane dst, gs_plane src, int64_t rows, int64_t cols, int size);

/* The same, with a conversion to the destination's type. */
void gs_tile_convert(gs_typed_plane dst, gs_typed_plane src, int64_t rows, int64_t cols);

/* Converts `count` values that are `stride` bytes apart, and stores them in operand 0 from point
 * `first` of the job's first `ndim` dimensions. */
void gs_tile_scatter(const gs_job *job, int ndim, int64_t first, int64_t count, char *values,
                     int64_t stride, gs_dtype dtype);

/* A job's element function, ready to run. */
typedef struct gs_mapper {
    const gs_job *job;
    gs_map_leaf *leaf; /* NULL for a built-in */
    gs_dtype dtype;    /* of what it writes to operand 0 */
    int size;
} gs_mapper;

/* Prepares a mapper, and compiles the job's code unless it is a built-in. The columns of its
 * tiles will run along `col_dim`. With a `fold`, operand 0 will be a packed buffer of the fold's
 * values. */
gs_status gs_mapper_prepare(gs_mapper *mapper, gs_call *call, const gs_job *job, int col_dim,
                            const gs_fold *fold);

/* Runs the element function at every point of a tile. */
void gs_mapper_run(const gs_mapper *mapper, const gs_tile *tile);

/* Prepares a mapper for gs_mapper_fill. The job's operand 0 is a value of `dtype`. */
gs_status gs_mapper_prepare_values(gs_mapper *mapper, gs_call *call, const gs_job *job,
                                   gs_dtype dtype);

/* Computes the values of `count` points, from `first` on, into a packed buffer. */
void gs_mapper_fill(const gs_mapper *mapper, int64_t first, int64_t count, char *values);

#endif
