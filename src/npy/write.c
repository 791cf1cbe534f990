#include "npy/header.h"

#include "base/integer.h"
#include "npy/literal.h"

#include <inttypes.h>

static void add_dtype(gs_text *out, gs_dtype dtype) {
    gs_text_format(out, "'%c%s'", gs_dtypes[dtype].size == 1 ? '|' : '<', gs_dtypes[dtype].npy);
}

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
        at = field->offset + (uint64_t)(gs_dtypes[field->dtype].size * gs_larger(field->count, 1));
    }
    add_padding(out, (uint64_t)type->size - at);
    gs_text_add(out, "]");
}

void gs_npy_write_header(gs_text *out, gs_type type, const gs_shape *shape) {
    enum { MAGIC = 8, ALIGNMENT = 64 };
    gs_text text = {out->arena};
    gs_text_add(&text, "{'descr': ");
    if (type.record)
        add_fields(&text, type.record);
    else
        add_dtype(&text, type.dtype);
    gs_text_format(&text, ", 'fortran_order': False, 'shape': %s, }", gs_shape_text(shape).text);

    /* The oldest version that can hold it. */
    char version = text.length > UINT16_MAX - ALIGNMENT ? 2 : 1;
    for (size_t k = 0; k < text.length; k++)
        version = text.data[k] & 0x80 ? 3 : version;
    size_t length_size = version == 1 ? 2 : 4;
    while ((MAGIC + length_size + text.length + 1) % ALIGNMENT && !out->arena->failed)
        gs_text_add(&text, " ");
    gs_text_add(&text, "\n");
    gs_text_add(out, "\x93NUMPY");
    gs_text_bytes(out, (char[]){version, 0}, 2);
    gs_text_bytes(out, &(uint32_t){(uint32_t)text.length}, length_size);
    gs_text_add(out, gs_text_string(&text));
}
