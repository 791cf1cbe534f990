/* Walking a job in tiles of rows and columns, and moving tiles between types and layouts. */
#ifndef GS_CPU_TILE_H
#define GS_CPU_TILE_H

#include "cpu/cpu.h"

typedef struct gs_tile {
    int64_t rows, cols;
    gs_plane planes[GS_MAX_OPERANDS];
} gs_tile;

/* The largest tile that starts at point `first`, in C order, of the job's leading `ndim`
 * dimensions, and has at most `count` points. Its columns run along the last of them. */
void gs_tile_at(gs_tile *tile, const gs_job *job, int ndim, int64_t first, int64_t count);

typedef struct gs_typed_plane {
    gs_plane plane;
    gs_dtype dtype;
    int size;
} gs_typed_plane;

static inline bool gs_plane_is_packed(gs_plane plane, int size, int64_t rows, int64_t cols) {
    return (cols == 1 || plane.col_stride == size) &&
           (rows == 1 || plane.row_stride == cols * size);
}

static inline gs_plane gs_plane_at(gs_plane plane, int64_t row, int64_t col) {
    plane.data = (char *)((uintptr_t)plane.data +
                          (uintptr_t)(row * plane.row_stride + col * plane.col_stride));
    return plane;
}

/* The two may lie exactly on each other, but not overlap otherwise. */
void gs_tile_move(gs_plane dst, gs_plane src, int64_t rows, int64_t cols, int size);
void gs_tile_convert(gs_typed_plane dst, gs_typed_plane src, int64_t rows, int64_t cols);

/* Stores `count` values, `stride` bytes apart, in operand 0 from point `first` of `ndim`. */
void gs_tile_scatter(const gs_job *job, int ndim, int64_t first, int64_t count, char *values,
                     int64_t stride, gs_dtype dtype);

/* A job's element function, ready to run. */
typedef struct gs_mapper {
    const gs_job *job;
    gs_map_leaf *leaf; /* NULL for a built-in */
    gs_dtype dtype;    /* of what it writes to operand 0 */
    int size;
} gs_mapper;

/* Tiles' columns will run along `col_dim`. For a fold, operand 0 is a packed buffer of values. */
gs_status gs_mapper_prepare(gs_mapper *mapper, gs_call *call, const gs_job *job, int col_dim,
                            const gs_fold *fold);
void gs_mapper_run(const gs_mapper *mapper, const gs_tile *tile);

/* For a job whose operand 0 is a value of `dtype`: packs those from point `first` on in a buffer.
 */
gs_status gs_mapper_prepare_values(gs_mapper *mapper, gs_call *call, const gs_job *job,
                                   gs_dtype dtype);
void gs_mapper_fill(const gs_mapper *mapper, int64_t first, int64_t count, char *values);

#endif
