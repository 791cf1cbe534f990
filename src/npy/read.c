/* Parses the header of a .npy file by recursive descent, and decodes the items that follow it.
 * header.h describes the format. Nothing in the file is trusted: every size is checked before it is
 * used. */
#include "npy/header.h"

#include "base/integer.h"
#include "base/string.h"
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

static void skip_spaces(reader *r) {
    r->at += strspn(r->at, " \t\r\n");
}

/* Skips white space, and then `text` if that comes next. Returns whether it did. */
static bool accept(reader *r, const char *text) {
    skip_spaces(r);
    if (!gs_starts_with(r->at, text))
        return false;
    r->at += strlen(text);
    return true;
}

static gs_status unexpected(const reader *r, const char *wanted) {
    enum { MOST_QUOTED = 20 };
    int length = 0;
    while (length < MOST_QUOTED && r->at[length] >= ' ' && r->at[length] <= '~')
        length++;
    return gs_fail(GS_ERROR_FORMAT, "the header is damaged: expected %s at \"%.*s\"", wanted,
                   length, r->at);
}

static gs_status expect(reader *r, const char *text) {
    return accept(r, text) ? GS_OK : unexpected(r, text);
}

/* Call this after an item of a list that ends with `close`. Returns whether another item follows. A
 * trailing comma is allowed. */
static bool has_more(reader *r, char close) {
    if (!accept(r, ","))
        return false;
    skip_spaces(r);
    return *r->at != close;
}

/* Reads a string literal. Python 2 wrote a `u` before a Unicode one. */
static gs_status read_string(reader *r, const char **string) {
    gs_text text = {.arena = r->arena};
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
        else if (!quote && strchr("([{", c))
            depth++;
        else if (!quote && strchr(")]}", c))
            depth--;
    }
    return GS_OK;
}

/* Reads 'name' or ('title', 'name'). A gs_field has no title, so that is dropped. */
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
        r->at = *end == 'L' ? end + 1 : end; /* Python 2 wrote an L after a long integer */
    } while (has_more(r, ')'));
    return expect(r, ")");
}

/* Finds the type of a descriptor such as "<f4", whose first character may give the byte order. */
static gs_status find_dtype(const char *descriptor, gs_dtype *dtype, bool *swapped) {
    bool has_order = *descriptor && strchr("<>|=", *descriptor);
    const char *name = has_order ? descriptor + 1 : descriptor;
    *swapped = *descriptor == '>';
    /* NumPy saves bfloat16 as "<V2". With no byte order, "|V2" is two raw bytes. */
    for (*dtype = GS_BOOL; *dtype < GS_STRUCT; ++*dtype)
        if (strcmp(name, gs_dtypes[*dtype].npy) == 0 && strcmp(descriptor, "|V2") != 0)
            return GS_OK;
    return gs_fail(
        GS_ERROR_FORMAT,
        "the dtype '%.40s' is not supported; the supported ones are bools, integers and floats "
        "of up to 64 bits, complex numbers of up to 128, and structs of those",
        descriptor);
}

static gs_npy_run run_of(const gs_field *field, bool swapped) {
    int part_size = gs_dtypes[gs_dtype_part(field->dtype)].size;
    int parts = gs_dtypes[field->dtype].size / part_size * (int)gs_larger(field->count, 1);
    return (gs_npy_run){.file_offset = (int)field->offset,
                        .offset = (int)field->offset,
                        .part_size = part_size,
                        .part_count = parts,
                        .swapped = swapped};
}

/* Reads ('name', '<f4') or ('name', '<f4', (3,)), and appends it to `fields` and the header's runs.
 * Raw bytes with no name are padding. */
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
    if (has_more(r, ')'))
        GS_TRY(read_shape(r, &shape));
    GS_TRY(expect(r, ")"));
    int64_t size;
    if (!*field.name && gs_starts_with(descriptor, "|V")) {
        size = strtol(descriptor + 2, NULL, 10);
    } else {
        GS_TRY(find_dtype(descriptor, &field.dtype, &swapped));
        if (shape.ndim > 1 || (shape.ndim && !shape.extent[0]))
            return gs_fail(GS_ERROR_FORMAT, "a field of shape %s is not supported",
                           gs_shape_text(&shape).text);
        field.count = (uint32_t)gs_smaller(shape.extent[0], GS_MAX_STRUCT_BYTES + 1);
        size = (int64_t)gs_field_bytes(&field);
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

/* Makes the struct type. By default NumPy packs fields with no padding, so each field that is then
 * misaligned is moved up, as a C compiler would place it. */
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
    int64_t size = gs_round_up(header->file_itemsize + moved, alignment);
    if (gs_struct_create(&type, "record", (size_t)size, (size_t)alignment, fields,
                         (size_t)header->run_count) != GS_OK)
        return gs_fail(GS_ERROR_FORMAT, "%s", gs_error_cause());
    header->type = (gs_type){.dtype = GS_STRUCT, .record = type};
    return GS_OK;
}

/* Reads the value of 'descr': one descriptor, or a list of fields. */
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
        while (has_more(r, ']'));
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

static gs_status read_bool(reader *r, bool *value) {
    *value = accept(r, "True");
    return *value || accept(r, "False") ? GS_OK : unexpected(r, "True or False");
}

/* The keys of the dictionary, as bits of a set. */
enum { KEY_DESCR = 1, KEY_SHAPE = 2, KEY_FORTRAN_ORDER = 4, ALL_KEYS = 7 };

static unsigned key_bit(const char *key) {
    if (strcmp(key, "descr") == 0)
        return KEY_DESCR;
    if (strcmp(key, "shape") == 0)
        return KEY_SHAPE;
    return strcmp(key, "fortran_order") == 0 ? KEY_FORTRAN_ORDER : 0;
}

/* Reads the whole text, which must have each key exactly once, in any order. */
static gs_status read_dictionary(reader *r) {
    gs_npy_header *header = r->header;
    unsigned seen = 0;
    GS_TRY(expect(r, "{"));
    do {
        const char *key;
        GS_TRY(read_string(r, &key));
        GS_TRY(expect(r, ":"));
        unsigned bit = key_bit(key);
        if (!bit || (seen & bit))
            return gs_fail(GS_ERROR_FORMAT, "the header has a stray or repeated key '%.40s'", key);
        seen |= bit;
        if (bit == KEY_DESCR)
            GS_TRY(read_descriptor(r));
        else if (bit == KEY_SHAPE)
            GS_TRY(read_shape(r, &header->shape));
        else
            GS_TRY(read_bool(r, &header->fortran_order));
    } while (has_more(r, '}'));
    GS_TRY(expect(r, "}"));
    if (seen != ALL_KEYS)
        return gs_fail(GS_ERROR_FORMAT, "the header lacks one of descr, fortran_order and shape");
    if (gs_shape_make(&(gs_shape){0}, header->shape.ndim, header->shape.extent,
                      gs_type_size(header->type)))
        return gs_fail(GS_ERROR_FORMAT, "%s", gs_error_cause());
    skip_spaces(r);
    return *r->at ? unexpected(r, "nothing more") : gs_arena_status(r->arena);
}

static gs_status read_exactly(FILE *file, void *data, size_t size) {
    if (fread(data, 1, size, file) == size)
        return GS_OK;
    if (ferror(file))
        return gs_fail(GS_ERROR_IO, "%s", strerror(errno));
    return gs_fail(GS_ERROR_FORMAT, "the file is truncated: it ends inside its header");
}

gs_status gs_npy_read_header(gs_arena *arena, FILE *file, gs_npy_header *header) {
    unsigned char start[GS_NPY_PREFIX_BYTES] = {0};
    uint32_t length = 0;
    *header = (gs_npy_header){0};
    gs_status status = read_exactly(file, start, sizeof start);
    /* A short file of another kind is reported as that, not as truncated. */
    if (status != GS_ERROR_IO && memcmp(start, GS_NPY_MAGIC, GS_NPY_MAGIC_BYTES) != 0)
        return gs_fail(GS_ERROR_FORMAT, "this is not a .npy file%s",
                       memcmp(start, "PK", 2) == 0 ? " but a .npz archive; unzip it first" : "");
    GS_TRY(status);
    int major = start[GS_NPY_MAGIC_BYTES];
    int minor = start[GS_NPY_MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return gs_fail(GS_ERROR_FORMAT, "the .npy version is %d.%d, not 1.0, 2.0 or 3.0", major,
                       minor);
    size_t length_size = major == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    GS_TRY(read_exactly(file, &length, length_size));
    if (length > GS_NPY_MAX_HEADER_BYTES)
        return gs_fail(GS_ERROR_FORMAT, "the header claims %u bytes, past the limit of 1 MiB",
                       length);
    char *text = gs_arena_alloc(arena, length + 1);
    if (!text)
        return gs_fail_memory();
    GS_TRY(read_exactly(file, text, length));
    header->length = (int64_t)(sizeof start + length_size + length);
    reader r = {.arena = arena, .at = text, .is_latin1 = major < 3, .header = header};
    return read_dictionary(&r);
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
        /* A part's size is a power of two, so XOR with this reverses the order of its bytes. */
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
