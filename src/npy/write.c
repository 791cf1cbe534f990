/* Writes the header of a .npy file. header.h describes the format. */
#include "npy/header.h"

#include "npy/literal.h"

#include <inttypes.h>

static void add_dtype(gs_text *out, gs_dtype dtype) {
    gs_text_format(out, "'%c%s'", gs_dtypes[dtype].size == 1 ? '|' : '<', gs_dtypes[dtype].npy);
}

/* NumPy describes padding as a field of raw bytes with no name. */
static void add_padding(gs_text *out, uint64_t bytes) {
    if (bytes)
        gs_text_format(out, "('', '|V%" PRIu64 "'), ", bytes);
}

static void add_fields(gs_text *out, const gs_struct *type) {
    uint64_t at = 0;
    gs_text_add(out, "[");
    for (const gs_field *field = type->fields; field < type->fields + type->field_count; field++) {
        add_padding(out, field->offset - at);
        gs_text_add(out, "(");
        gs_literal_write(out, field->name);
        gs_text_add(out, ", ");
        add_dtype(out, field->dtype);
        if (field->count)
            gs_text_format(out, ", (%u,)", field->count);
        gs_text_add(out, "), ");
        at = field->offset + gs_field_bytes(field);
    }
    add_padding(out, (uint64_t)type->size - at);
    gs_text_add(out, "]");
}

/* The items start on a multiple of this many bytes. */
enum { ALIGNMENT = 64 };

/* The oldest version of the format that can hold the text, with its padding. */
static char version_for(const gs_text *text) {
    for (size_t k = 0; k < text->length; k++)
        if (text->data[k] & 0x80) /* not ASCII */
            return 3;
    return text->length > UINT16_MAX - ALIGNMENT ? 2 : 1;
}

void gs_npy_write_header(gs_text *out, gs_type type, const gs_shape *shape) {
    gs_text text = {.arena = out->arena};
    gs_text_add(&text, "{'descr': ");
    if (type.record)
        add_fields(&text, type.record);
    else
        add_dtype(&text, type.dtype);
    gs_text_format(&text, ", 'fortran_order': False, 'shape': %s, }", gs_shape_text(shape).text);

    char version = version_for(&text);
    size_t length_size = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    while ((GS_NPY_PREFIX_BYTES + length_size + text.length + 1) % ALIGNMENT && !out->arena->failed)
        gs_text_add(&text, " ");
    gs_text_add(&text, "\n");
    gs_text_add(out, GS_NPY_MAGIC);
    gs_text_bytes(out, (char[]){version, 0}, 2);
    gs_text_bytes(out, &(uint32_t){(uint32_t)text.length}, length_size);
    gs_text_add(out, gs_text_string(&text));
}
