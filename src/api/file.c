/* Loads and saves .npy files; src/npy reads and writes their headers. The data moves in pieces, so
 * that the host needs little memory however large the array is. */
#include "base/file.h"
#include "api/internal.h"
#include "base/integer.h"
#include "npy/header.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { PIECE_BYTES = 8 << 20 };

/* Items [first, first + count) of a packed array. */
static gs_array piece_of(const gs_array *array, int64_t first, int64_t count) {
    gs_array piece = gs_array_packed(array->data + first * gs_type_size(array->type), array->type,
                                     &(gs_shape){.ndim = 1, .extent = {count}});
    piece.buffer = array->buffer;
    return piece;
}

/* Reports that the file has less data, or more, than its header describes. */
static gs_status fail_size(const gs_npy_header *header, bool is_short) {
    return gs_fail(GS_ERROR_FORMAT, "%s: its header promises %s of %s, which is %" PRId64 " bytes",
                   is_short ? "the file is truncated" : "the file has extra bytes at its end",
                   gs_shape_text(&header->shape).text, gs_type_name(header->type),
                   gs_shape_count(&header->shape) * header->file_itemsize);
}

/* NumPy lets another array follow in the same file. Any other bytes after the items mean that the
 * header understates the data. */
static gs_status check_end(FILE *file, const gs_npy_header *header) {
    char next[GS_NPY_MAGIC_BYTES];
    size_t extra = fread(next, 1, sizeof next, file);
    if (extra == 0 || (extra == sizeof next && memcmp(next, GS_NPY_MAGIC, sizeof next) == 0))
        return GS_OK;
    return fail_size(header, false);
}

/* Fills a packed array from the file. On the cpu, items that need no decoding are read directly
 * into the array. */
static gs_status read_items(gs_arena *arena, gs_stream *stream, FILE *file,
                            const gs_npy_header *header, const gs_array *array) {
    int64_t total = gs_array_count(array);
    int64_t itemsize = gs_type_size(array->type);
    int64_t piece_items = gs_smaller(total, PIECE_BYTES / itemsize);
    bool decodes = gs_npy_needs_decoding(header);
    bool direct = stream->device->is_host && !decodes;
    char *raw = direct ? NULL : gs_arena_alloc(arena, (size_t)(piece_items * itemsize));
    char *items = decodes ? gs_arena_alloc(arena, (size_t)(piece_items * itemsize)) : raw;
    GS_TRY(gs_arena_status(arena));
    for (int64_t first = 0; first < total; first += piece_items) {
        int64_t count = gs_smaller(piece_items, total - first);
        gs_array piece = piece_of(array, first, count);
        char *target = direct ? piece.data : raw;
        if (fread(target, (size_t)header->file_itemsize, (size_t)count, file) != (size_t)count) {
            if (ferror(file))
                return gs_fail(GS_ERROR_IO, "%s", strerror(errno));
            return fail_size(header, true);
        }
        if (decodes)
            gs_npy_decode(header, items, raw, count);
        if (!direct)
            GS_TRY(gs_array_write(stream, &piece, items, (size_t)(count * itemsize)));
    }
    return check_end(file, header);
}

static gs_status read_array(gs_arena *arena, gs_stream *stream, FILE *file,
                            const gs_npy_header *header, gs_array **array) {
    /* Refuse a short file before allocating what its header claims. */
    struct stat info;
    if (fstat(fileno(file), &info) == 0 && S_ISREG(info.st_mode) &&
        info.st_size - header->length < gs_shape_count(&header->shape) * header->file_itemsize)
        return fail_size(header, true);
    /* An array in Fortran order is the transpose of one in C order. */
    gs_shape stored = header->shape;
    for (int d = 0; header->fortran_order && d < stored.ndim; d++)
        stored.extent[d] = header->shape.extent[stored.ndim - 1 - d];
    gs_array *packed;
    GS_TRY(gs_array_create(stream, &packed, header->type.dtype, stored.ndim, stored.extent,
                           GS_OPTIONS(gs_array_options, .type = header->type.record)));
    gs_status status = read_items(arena, stream, file, header, packed);
    if (status == GS_OK)
        status = header->fortran_order ? gs_array_transpose(array, packed, NULL)
                                       : gs_array_publish(array, packed);
    gs_array_release(packed);
    return status;
}

static gs_status load(gs_stream *stream, gs_array **array, const char *path) {
    GS_NEED(array);
    *array = NULL;
    GS_TRY(gs_stream_check_live(stream));
    GS_NEED(path);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return gs_fail(GS_ERROR_IO, "cannot open %s: %s", path, strerror(errno));
    gs_arena arena = {0};
    gs_npy_header header;
    gs_status status = gs_npy_read_header(&arena, file, &header);
    if (status == GS_OK)
        status = read_array(&arena, stream, file, &header, array);
    gs_struct_release((gs_struct *)header.type.record);
    gs_arena_free(&arena);
    fclose(file);
    return status ? gs_fail(status, "%s: %s", path, gs_error_cause()) : GS_OK;
}

gs_status gs_array_load(gs_stream *stream, gs_array **array, const char *path) {
    return GS_PUBLIC(load(stream, array, path));
}

/* Writes a view in C order. One that does not fit the buffer is cut along its first axis that has
 * more than one element, and each piece is written in the same way. */
static gs_status write_items(gs_stream *stream, gs_output *output, gs_array view, char *buffer) {
    size_t bytes = (size_t)gs_array_bytes(&view);
    if (bytes <= PIECE_BYTES) {
        GS_TRY(gs_array_read(stream, buffer, bytes, &view));
        return gs_output_write(output, buffer, bytes);
    }
    int d = 0;
    while (view.shape.extent[d] == 1)
        d++;
    int64_t extent = view.shape.extent[d];
    int64_t piece_items = gs_larger(PIECE_BYTES / ((int64_t)bytes / extent), 1);
    for (int64_t first = 0; first < extent; first += piece_items) {
        gs_array piece = view;
        piece.data += first * view.strides[d];
        piece.shape.extent[d] = gs_smaller(piece_items, extent - first);
        GS_TRY(write_items(stream, output, piece, buffer));
    }
    return GS_OK;
}

static gs_status save(gs_arena *arena, gs_stream *stream, const char *path, const gs_array *array) {
    GS_TRY(gs_stream_check_live(stream));
    GS_NEED(path);
    GS_NEED(array);
    gs_text header = {.arena = arena};
    gs_npy_write_header(&header, array->type, &array->shape);
    char *buffer = gs_arena_alloc(arena, (size_t)gs_smaller(gs_array_bytes(array), PIECE_BYTES));
    GS_TRY(gs_arena_status(arena));
    gs_output output;
    GS_TRY(gs_output_open(&output, path));
    gs_status status = gs_output_write(&output, header.data, header.length);
    if (status == GS_OK)
        status = write_items(stream, &output, *array, buffer);
    return gs_output_close(&output, status, true);
}

gs_status gs_array_save(gs_stream *stream, const char *path, const gs_array *array) {
    gs_arena arena = {0};
    gs_status status = save(&arena, stream, path, array);
    gs_arena_free(&arena);
    return GS_PUBLIC(status);
}
