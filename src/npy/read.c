/* The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } */
#include "npy/header.h"

#include "base/integer.h"
#include "npy/literal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    gs_arena *arena;
    const char *at;
    bool is_latin1;
    gs_npy_header *header;
} reader;

static bool accept(reader *r, const char *text) {
    r->at += strspn(r->at, " \t\r\n");
    if (strncmp(r->at, text, strlen(text)) != 0)
        return false;
    r->at += strlen(text);
    return true;
}

static gs_status unexpected(const reader *r, const char *wanted) {
    int length = 0;
    while (length < 20 && r->at[length] >= ' ' && r->at[length] <= '~')
        length++;
    return gs_fail(GS_ERROR_FORMAT, "the header is damaged: expected %s at \"%.*s\"", wanted,
                   length, r->at);
}

static gs_status expect(reader *r, const char *text) {
    return accept(r, text) ? GS_OK : unexpected(r, text);
}

/* After an item of a list: true if another follows. A trailing comma is allowed. */
static bool more(reader *r, char close) {
    return accept(r, ",") && (accept(r, ""), *r->at != close);
}

/* Python 2 wrote a u before a string that was not bytes. */
static gs_status read_string(reader *r, const char **string) {
    gs_text text = {r->arena};
    *string = "";
    accept(r, "u");
    if (*r->at != '\'' && *r->at != '"')
        return unexpected(r, "a string");
    GS_TRY(gs_literal_read(&text, &r->at, r->is_latin1));
    *string = gs_text_string(&text);
    return GS_OK;
}

/* Moves to the comma after a field's title, which may be any literal of Python's. */
static gs_status skip_title(reader *r) {
    int depth = 0;
    char quote = '\0';
    for (; quote || depth || *r->at != ','; r->at++) {
        char c = *r->at;
        if (!c || depth < 0)
            return unexpected(r, "a field's name after its title");
        if (quote && c == '\\' && r->at[1])
            r->at++;
        else if (quote && c == quote)
            quote = '\0';
        else if (!quote && (c == '\'' || c == '"'))
            quote = c;
        else if (!quote)
            depth += (strchr("([{", c) != NULL) - (strchr(")]}", c) != NULL);
    }
    return GS_OK;
}

/* Reads 'name' or ('title', 'name'). A struct has no place for the title. */
static gs_status read_name(reader *r, const char **name) {
    if (!accept(r, "("))
        return read_string(r, name);
    GS_TRY(skip_title(r));
    GS_TRY(expect(r, ","));
    GS_TRY(read_string(r, name));
    accept(r, ",");
    return expect(r, ")");
}

static gs_status read_shape(reader *r, gs_shape *shape) {
    *shape = (gs_shape){0};
    GS_TRY(expect(r, "("));
    if (accept(r, ")"))
        return GS_OK;
    do {
        char *end;
        errno = 0;
        long long extent = strtoll(r->at, &end, 10);
        if (end == r->at || errno || extent < 0)
            return unexpected(r, "an extent from 0 to 2^63");
        if (shape->ndim == GS_MAX_DIMS)
            return gs_fail(GS_ERROR_FORMAT, "the shape is past the limit of %d dimensions",
                           GS_MAX_DIMS);
        shape->extent[shape->ndim++] = extent;
        r->at = end + (*end == 'L');
    } while (more(r, ')'));
    return expect(r, ")");
}

static gs_status find_dtype(const char *descriptor, gs_dtype *dtype, bool *swapped) {
    const char *name = descriptor + (*descriptor && strchr("<>|=", *descriptor));
    *swapped = *descriptor == '>';
    /* Plain bytes are "|V2"; with a byte order, that is how bfloat16 is saved. */
    for (*dtype = GS_BOOL; *dtype < GS_STRUCT; ++*dtype)
        if (strcmp(name, gs_dtypes[*dtype].npy) == 0 && strcmp(descriptor, "|V2") != 0)
            return GS_OK;
    return gs_fail(GS_ERROR_FORMAT,
                   "the dtype '%.40s' is not supported: only bools, integers, floats and complex "
                   "numbers of up to 64 bits a part are, and structs of them",
                   descriptor);
}

static gs_npy_run run_of(const gs_field *field, bool swapped) {
    int part_size = gs_dtypes[gs_dtype_part(field->dtype)].size;
    int parts = gs_dtypes[field->dtype].size / part_size * (int)gs_larger(field->count, 1);
    return (gs_npy_run){(int)field->offset, (int)field->offset, part_size, parts, swapped};
}

/* Reads ('name', '<f4') or ('name', '<f4', (3,)). With no name it is padding. */
static gs_status read_field(reader *r, gs_field *fields) {
    gs_npy_header *header = r->header;
    gs_field field = {.offset = (uint64_t)header->file_itemsize};
    const char *descriptor;
    gs_shape shape = {0};
    bool swapped = false;
    GS_TRY(expect(r, "("));
    GS_TRY(read_name(r, &field.name));
    GS_TRY(expect(r, ","));
    if (accept(r, "["))
        return gs_fail(GS_ERROR_FORMAT, "a struct within a struct is not supported");
    GS_TRY(read_string(r, &descriptor));
    if (more(r, ')'))
        GS_TRY(read_shape(r, &shape));
    GS_TRY(expect(r, ")"));
    int64_t size;
    if (!*field.name && strncmp(descriptor, "|V", 2) == 0) {
        size = strtol(descriptor + 2, NULL, 10);
    } else {
        GS_TRY(find_dtype(descriptor, &field.dtype, &swapped));
        if (shape.ndim > 1 || (shape.ndim && !shape.extent[0]))
            return gs_fail(GS_ERROR_FORMAT, "a field of shape %s is not supported",
                           gs_shape_text(&shape).text);
        field.count = (uint32_t)gs_smaller(shape.extent[0], GS_MAX_STRUCT_BYTES + 1);
        size = gs_dtypes[field.dtype].size * gs_larger(field.count, 1);
    }
    if (size < 1 || size > GS_MAX_STRUCT_BYTES - header->file_itemsize)
        return gs_fail(GS_ERROR_FORMAT, "a struct must have 1 to %d bytes", GS_MAX_STRUCT_BYTES);
    header->file_itemsize += (int)size;
    if (field.dtype) {
        fields[header->run_count] = field;
        header->runs[header->run_count++] = run_of(&field, swapped);
    }
    return GS_OK;
}

/* NumPy packs fields tightly by default; any that are then unaligned move up, as in a C struct. */
static gs_status make_struct(gs_npy_header *header, gs_field *fields) {
    int64_t moved = 0;
    int64_t alignment = 1;
    for (int k = 0; k < header->run_count; k++) {
        gs_npy_run *run = &header->runs[k];
        run->offset = (int)gs_round_up(run->file_offset + moved, run->part_size);
        moved = run->offset - run->file_offset;
        fields[k].offset = (uint64_t)run->offset;
        alignment = gs_larger(alignment, run->part_size);
    }
    gs_struct *type;
    if (gs_struct_create(&type, "record",
                         (size_t)gs_round_up(header->file_itemsize + moved, alignment),
                         (size_t)alignment, fields, (size_t)header->run_count))
        return gs_fail(GS_ERROR_FORMAT, "%s", gs_error_cause());
    header->type = (gs_type){GS_STRUCT, type};
    return GS_OK;
}

static gs_status read_descriptor(reader *r) {
    gs_npy_header *header = r->header;
    bool is_struct = accept(r, "[");
    size_t most = is_struct ? GS_MAX_STRUCT_BYTES : 1;
    gs_field *fields = gs_arena_alloc(r->arena, most * sizeof *fields);
    header->runs = gs_arena_alloc(r->arena, most * sizeof *header->runs);
    GS_TRY(gs_arena_status(r->arena));
    if (is_struct) {
        do
            GS_TRY(read_field(r, fields));
        while (more(r, ']'));
        GS_TRY(expect(r, "]"));
        return make_struct(header, fields);
    }
    const char *descriptor;
    bool swapped;
    GS_TRY(read_string(r, &descriptor));
    GS_TRY(find_dtype(descriptor, &fields->dtype, &swapped));
    header->type.dtype = fields->dtype;
    header->file_itemsize = gs_type_size(header->type);
    header->runs[header->run_count++] = run_of(fields, swapped);
    return GS_OK;
}

static gs_status read_dictionary(reader *r) {
    gs_npy_header *header = r->header;
    unsigned seen = 0;
    GS_TRY(expect(r, "{"));
    do {
        const char *key;
        GS_TRY(read_string(r, &key));
        GS_TRY(expect(r, ":"));
        unsigned bit = !strcmp(key, "descr")           ? 1
                       : !strcmp(key, "shape")         ? 2
                       : !strcmp(key, "fortran_order") ? 4
                                                       : 0;
        if (!bit || (seen & bit))
            return gs_fail(GS_ERROR_FORMAT, "the header has a stray or repeated key '%.40s'", key);
        seen |= bit;
        if (bit == 1)
            GS_TRY(read_descriptor(r));
        else if (bit == 2)
            GS_TRY(read_shape(r, &header->shape));
        else if (!(header->fortran_order = accept(r, "True")) && !accept(r, "False"))
            return unexpected(r, "True or False");
    } while (more(r, '}'));
    GS_TRY(expect(r, "}"));
    if (seen != 7)
        return gs_fail(GS_ERROR_FORMAT, "the header lacks one of descr, fortran_order and shape");
    if (gs_shape_make(&(gs_shape){0}, header->shape.ndim, header->shape.extent,
                      gs_type_size(header->type)))
        return gs_fail(GS_ERROR_FORMAT, "%s", gs_error_cause());
    accept(r, "");
    return *r->at ? unexpected(r, "nothing more") : gs_arena_status(r->arena);
}

static gs_status read_exactly(FILE *file, void *data, size_t size) {
    if (fread(data, 1, size, file) == size)
        return GS_OK;
    return ferror(file)
               ? gs_fail(GS_ERROR_IO, "%s", strerror(errno))
               : gs_fail(GS_ERROR_FORMAT, "the file is truncated: it ends inside its header");
}

gs_status gs_npy_read_header(gs_arena *arena, FILE *file, gs_npy_header *header) {
    unsigned char start[8] = {0};
    uint32_t length = 0;
    *header = (gs_npy_header){0};
    gs_status status = read_exactly(file, start, sizeof start);
    if (status != GS_ERROR_IO && memcmp(start, "\x93NUMPY", 6) != 0)
        return gs_fail(GS_ERROR_FORMAT, "this is not a .npy file%s",
                       memcmp(start, "PK", 2) == 0 ? " but a .npz archive; unzip it first" : "");
    GS_TRY(status);
    if (start[6] < 1 || start[6] > 3 || start[7] != 0)
        return gs_fail(GS_ERROR_FORMAT, "the .npy version is %d.%d, not 1.0, 2.0 or 3.0", start[6],
                       start[7]);
    size_t length_size = start[6] == 1 ? 2 : 4;
    GS_TRY(read_exactly(file, &length, length_size));
    if (length > GS_NPY_MAX_HEADER_BYTES)
        return gs_fail(GS_ERROR_FORMAT, "the header claims %u bytes, past the limit of 1 MiB",
                       length);
    char *text = gs_arena_alloc(arena, length + 1);
    if (!text)
        return gs_fail_memory();
    GS_TRY(read_exactly(file, text, length));
    header->length = (int64_t)(sizeof start + length_size + length);
    return read_dictionary(&(reader){arena, text, start[6] < 3, header});
}

bool gs_npy_needs_decoding(const gs_npy_header *header) {
    bool differs = header->file_itemsize != gs_type_size(header->type);
    for (int k = 0; k < header->run_count; k++)
        differs |= header->runs[k].swapped;
    return differs;
}

void gs_npy_decode(const gs_npy_header *header, char *items, const char *file_items,
                   int64_t count) {
    int64_t itemsize = gs_type_size(header->type);
    memset(items, 0, (size_t)(count * itemsize));
    for (const gs_npy_run *run = header->runs; run < header->runs + header->run_count; run++) {
        /* Parts have a power of two of bytes, so this reverses each. */
        int flip = run->swapped ? run->part_size - 1 : 0;
        int size = run->part_size * run->part_count;
        for (int64_t item = 0; item < count; item++) {
            const char *from = file_items + item * header->file_itemsize + run->file_offset;
            char *to = items + item * itemsize + run->offset;
            for (int k = 0; k < size; k++)
                to[k] = from[k ^ flip];
        }
    }
}
