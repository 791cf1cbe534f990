/* The tiles of tile.h, and the built-in element functions, which need no compiler. Built-ins are
 * assembled from casts and a few typed leaves, with small buffers in between. */
#include "cpu/tile.h"

#include "base/integer.h"

void gs_tile_at(gs_tile *tile, const gs_job *job, int ndim, int64_t first, int64_t count) {
    int64_t at[GS_JOB_DIMS] = {0};
    for (int d = ndim - 1; d > 0; d--) {
        at[d] = first % job->shape[d];
        first /= job->shape[d];
    }
    at[0] = first;
    int col = ndim - 1;
    int row = ndim > 1 ? col - 1 : col;
    tile->cols = gs_smaller(job->shape[col] - at[col], count);
    tile->rows = 1;
    if (ndim > 1 && tile->cols == job->shape[col])
        tile->rows = gs_smaller(job->shape[row] - at[row], count / tile->cols);
    for (int k = 0; k < job->operand_count; k++) {
        const gs_operand *operand = &job->operands[k];
        uintptr_t address = (uintptr_t)operand->data;
        for (int d = 0; d < ndim; d++)
            address += (uintptr_t)(at[d] * operand->strides[d]);
        tile->planes[k] = (gs_plane){.data = (char *)address,
                                     .row_stride = operand->strides[row],
                                     .col_stride = operand->strides[col]};
    }
}

/* With a constant size, each memcpy becomes a move, and a fill becomes vector stores. */
GS_FN void move_items(gs_plane dst, gs_plane src, int64_t rows, int64_t cols, size_t size) {
    char item[GS_MAX_ALIGNMENT];
    for (int64_t r = 0; r < rows; r++) {
        char *to = dst.data + r * dst.row_stride;
        const char *from = src.data + r * src.row_stride;
        if (src.col_stride == 0 && dst.col_stride == (int64_t)size && size <= sizeof item) {
            memcpy(item, from, size);
            for (int64_t c = 0; c < cols; c++)
                memcpy(to + (size_t)c * size, item, size);
        } else {
            for (int64_t c = 0; c < cols; c++)
                memmove(to + c * dst.col_stride, from + c * src.col_stride, size);
        }
    }
}

void gs_tile_move(gs_plane dst, gs_plane src, int64_t rows, int64_t cols, int size) {
    enum { SHORT_ROW_BYTES = 32 }; /* for which a call of memmove does not pay */
    if (dst.col_stride == size && src.col_stride == size && cols * size > SHORT_ROW_BYTES) {
        for (int64_t r = 0; r < rows; r++)
            memmove(dst.data + r * dst.row_stride, src.data + r * src.row_stride,
                    (size_t)(cols * size));
        return;
    }
    switch (size) {
    case 1: move_items(dst, src, rows, cols, 1); break;
    case 2: move_items(dst, src, rows, cols, 2); break;
    case 4: move_items(dst, src, rows, cols, 4); break;
    case 8: move_items(dst, src, rows, cols, 8); break;
    case 16: move_items(dst, src, rows, cols, 16); break;
    default: move_items(dst, src, rows, cols, (size_t)size);
    }
}

/* Built-ins work on pieces of at most this many elements, through buffers that stay in L1. */
enum { PIECE = 512 };

typedef struct buffer {
    _Alignas(GS_CPU_LINE) char bytes[PIECE * sizeof(gs_c128)];
} buffer;

static gs_typed_plane packed(buffer *memory, gs_dtype dtype, int64_t cols) {
    return gs_plane_of_dtype(gs_packed_plane(memory->bytes, cols, gs_dtypes[dtype].size), dtype);
}

/* Does something to one piece, given the piece's plane in each operand. */
typedef void piece_function(const void *context, const gs_typed_plane *planes, int64_t rows,
                            int64_t cols);

/* Cuts `count` planes, at most three, into pieces, and calls `run` on each. */
static void for_pieces(piece_function *run, const void *context, const gs_typed_plane *planes,
                       int count, int64_t rows, int64_t cols) {
    int64_t width = gs_smaller(cols, PIECE);
    int64_t height = PIECE / width;
    gs_typed_plane piece[3];
    for (int64_t r = 0; r < rows; r += height) {
        for (int64_t c = 0; c < cols; c += width) {
            for (int k = 0; k < count; k++) {
                piece[k] = planes[k];
                piece[k].plane = gs_plane_at(planes[k].plane, r, c);
            }
            run(context, piece, gs_smaller(height, rows - r), gs_smaller(width, cols - c));
        }
    }
}

/* The leaves convert between packed buffers that do not overlap, so other layouts go through a
 * copy. */
static void cast_piece(const void *context, const gs_typed_plane *planes, int64_t rows,
                       int64_t cols) {
    gs_typed_plane dst = planes[0];
    gs_typed_plane src = planes[1];
    buffer before, after;
    (void)context;
    if (!gs_plane_is_packed(src.plane, src.size, rows, cols) || src.plane.data == dst.plane.data) {
        src = packed(&before, src.dtype, cols);
        gs_tile_move(src.plane, planes[1].plane, rows, cols, src.size);
    }
    if (!gs_plane_is_packed(dst.plane, dst.size, rows, cols))
        dst = packed(&after, dst.dtype, cols);
    gs_cpu_isa()->elements->cast[dst.dtype](dst.plane.data, src.plane.data, src.dtype, rows * cols);
    if (dst.plane.data == after.bytes)
        gs_tile_move(planes[0].plane, dst.plane, rows, cols, dst.size);
}

void gs_tile_convert(gs_typed_plane dst, gs_typed_plane src, int64_t rows, int64_t cols) {
    if (dst.dtype == src.dtype)
        gs_tile_move(dst.plane, src.plane, rows, cols, dst.size);
    else
        for_pieces(cast_piece, NULL, (gs_typed_plane[]){dst, src}, 2, rows, cols);
}

static gs_typed_plane operand_plane(const gs_job *job, const gs_tile *tile, int k) {
    return gs_plane_like(tile->planes[k], &job->operands[k]);
}

void gs_tile_scatter(const gs_job *job, int ndim, int64_t first, int64_t count, char *values,
                     int64_t stride, gs_dtype dtype) {
    gs_tile tile;
    for (int64_t done = 0; done < count; done += tile.rows * tile.cols) {
        gs_tile_at(&tile, job, ndim, first + done, count - done);
        gs_typed_plane src =
            gs_plane_of_dtype(gs_packed_plane(values + done * stride, tile.cols, stride), dtype);
        gs_tile_convert(operand_plane(job, &tile, 0), src, tile.rows, tile.cols);
    }
}

static void iota_piece(const void *context, const gs_typed_plane *planes, int64_t rows,
                       int64_t cols) {
    const gs_job *job = context;
    const gs_element_leaves *leaves = gs_cpu_isa()->elements;
    const void *start = job->scalars;
    const void *step = job->scalars + GS_SCALAR_ALIGNMENT;
    buffer memory;
    gs_typed_plane values = packed(&memory, job->scalar_dtype, cols);
    for (int64_t r = 0; r < rows; r++) {
        void *out = gs_plane_at(values.plane, r, 0).data;
        int64_t index = (intptr_t)gs_plane_at(planes[1].plane, r, 0).data;
        if (job->scalar_dtype == GS_I64)
            leaves->count_integers(out, cols, index, planes[1].plane.col_stride, start, step);
        else
            leaves->count_reals(out, cols, index, planes[1].plane.col_stride, start, step);
    }
    gs_tile_convert(planes[0], values, rows, cols);
}

/* Only folds multiply, so the products go to a buffer whose rows are packed. */
static void product_piece(const void *context, const gs_typed_plane *planes, int64_t rows,
                          int64_t cols) {
    gs_dtype dtype = planes[0].dtype;
    buffer memory[2];
    gs_typed_plane sides[2] = {planes[1], planes[2]};
    (void)context;
    for (int k = 0; k < 2; k++) {
        if (sides[k].dtype != dtype ||
            !gs_plane_is_packed(sides[k].plane, sides[k].size, rows, cols)) {
            sides[k] = packed(&memory[k], dtype, cols);
            gs_tile_convert(sides[k], planes[1 + k], rows, cols);
        }
    }
    gs_cpu_isa()->typed[dtype].multiply(planes[0].plane.data, sides[0].plane.data,
                                        sides[1].plane.data, rows * cols);
}

/* Returns the widest type of a number's kind. Converting to it changes no comparison for
 * equality. */
static gs_dtype widest_of_kind(gs_dtype dtype) {
    switch (gs_kind_of(dtype)) {
    case GS_KIND_COMPLEX: return GS_C128;
    case GS_KIND_REAL: return GS_F64;
    default: return GS_I64;
    }
}

/* GS_BUILTIN_UNEQUAL and GS_BUILTIN_DISTINCT. */
static void compare_piece(const void *context, const gs_typed_plane *planes, int64_t rows,
                          int64_t cols) {
    const bool nans_are_equal = ((const gs_job *)context)->builtin == GS_BUILTIN_DISTINCT;
    const gs_dtype dtype = widest_of_kind(planes[1].dtype);
    buffer a, b, results;
    if (rows < 1 || cols < 1)
        return;
    gs_tile_convert(packed(&a, dtype, cols), planes[1], rows, cols);
    gs_tile_convert(packed(&b, dtype, cols), planes[2], rows, cols);
    if (dtype == GS_I64) {
        const int64_t *x = (const int64_t *)a.bytes;
        const int64_t *y = (const int64_t *)b.bytes;
        for (int64_t k = 0; k < rows * cols; k++)
            results.bytes[k] = (char)(x[k] != y[k]);
    } else if (dtype == GS_F64) {
        const double *x = (const double *)a.bytes;
        const double *y = (const double *)b.bytes;
        for (int64_t k = 0; k < rows * cols; k++)
            results.bytes[k] =
                (char)(x[k] != y[k] && !(nans_are_equal && isnan(x[k]) && isnan(y[k])));
    } else {
        const gs_c128 *x = (const gs_c128 *)a.bytes;
        const gs_c128 *y = (const gs_c128 *)b.bytes;
        for (int64_t k = 0; k < rows * cols; k++)
            results.bytes[k] =
                (char)(!gs_c128_equal(x[k], y[k]) &&
                       !(nans_are_equal && gs_c128_is_nan(x[k]) && gs_c128_is_nan(y[k])));
    }
    gs_tile_convert(planes[0], packed(&results, GS_BOOL, cols), rows, cols);
}

static void fill(const gs_job *job, gs_typed_plane dst, int64_t rows, int64_t cols) {
    buffer memory;
    gs_typed_plane value = gs_plane_of_dtype(gs_row_plane(job->scalars, 0), job->scalar_dtype);
    if (value.dtype != dst.dtype) {
        gs_tile_convert(packed(&memory, dst.dtype, 1), value, 1, 1);
        value.plane.data = memory.bytes;
    }
    gs_tile_move(dst.plane, value.plane, rows, cols, dst.size);
}

void gs_mapper_run(const gs_mapper *mapper, const gs_tile *tile) {
    const gs_job *job = mapper->job;
    int64_t rows = tile->rows;
    int64_t cols = tile->cols;
    gs_typed_plane planes[3];
    planes[0] = operand_plane(job, tile, 0);
    planes[0].dtype = mapper->dtype;
    planes[0].size = mapper->size;
    if (job->builtin == GS_BUILTIN_NONE) {
        mapper->leaf(tile->planes, rows, cols, job->scalars);
    } else if (job->builtin == GS_BUILTIN_FILL) {
        fill(job, planes[0], rows, cols);
    } else if (job->builtin == GS_BUILTIN_COPY) {
        gs_tile_convert(planes[0], operand_plane(job, tile, 1), rows, cols);
    } else if (job->builtin == GS_BUILTIN_IOTA) {
        planes[1] = operand_plane(job, tile, 1);
        for_pieces(iota_piece, job, planes, 2, rows, cols);
    } else {
        planes[1] = operand_plane(job, tile, 1);
        planes[2] = operand_plane(job, tile, 2);
        for_pieces(job->builtin == GS_BUILTIN_PRODUCT ? product_piece : compare_piece, job, planes,
                   3, rows, cols);
    }
}

void gs_mapper_fill(const gs_mapper *mapper, int64_t first, int64_t count, char *values) {
    gs_tile tile;
    for (int64_t done = 0; done < count; done += tile.rows * tile.cols) {
        gs_tile_at(&tile, mapper->job, mapper->job->ndim, first + done, count - done);
        tile.planes[0] = gs_packed_plane(values + done * mapper->size, tile.cols, mapper->size);
        gs_mapper_run(mapper, &tile);
    }
}
