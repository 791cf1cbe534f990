/* The user's struct types: checks a description of one, and keeps a reference-counted copy of
 * it. */
#include "base/string.h"
#include "base/token.h"
#include "core/type.h"

#include <stdlib.h>
#include <string.h>

static int by_offset(const void *a, const void *b) {
    uint64_t x = ((const gs_field *)a)->offset;
    uint64_t y = ((const gs_field *)b)->offset;
    return (x > y) - (x < y);
}

/* Checks the fields, which must already be sorted by offset. */
static gs_status check_fields(const gs_struct *type) {
    uint64_t end = 0;
    for (size_t k = 0; k < type->field_count; k++) {
        const gs_field *field = &type->fields[k];
        if (!gs_dtype_is_number(field->dtype))
            return gs_fail(GS_ERROR_TYPE, "field '%s' must have a numeric dtype", field->name);
        const gs_dtype_info *info = &gs_dtypes[field->dtype];
        if (field->offset % info->alignment || type->alignment < info->alignment)
            return gs_fail(GS_ERROR_INVALID, "field '%s' is not aligned to %d bytes", field->name,
                           info->alignment);
        if (field->offset < end)
            return gs_fail(GS_ERROR_INVALID, "field '%s' overlaps the one before it", field->name);
        end = field->offset + gs_field_bytes(field);
        if (end > (uint64_t)type->size || end < field->offset)
            return gs_fail(GS_ERROR_INVALID, "field '%s' ends past the struct's %d bytes",
                           field->name, type->size);
        if (gs_type_field((gs_type){.dtype = GS_STRUCT, .record = type}, field->name) != field)
            return gs_fail(GS_ERROR_INVALID, "two fields are named '%s'", field->name);
    }
    return GS_OK;
}

/* Copies the name and the fields into the type's own arena, and checks them. */
static gs_status describe(gs_struct *type, const char *name, const gs_field *fields) {
    type->name = gs_format(&type->arena, "%s", name);
    type->fields = gs_arena_alloc(&type->arena, type->field_count * sizeof *fields);
    GS_TRY(gs_arena_status(&type->arena));
    for (size_t k = 0; k < type->field_count; k++) {
        if (!fields[k].name || !*fields[k].name)
            return gs_fail(GS_ERROR_INVALID, "field %zu has no name", k);
        type->fields[k] = fields[k];
        type->fields[k].name = gs_format(&type->arena, "%s", fields[k].name);
    }
    GS_TRY(gs_arena_status(&type->arena));
    qsort(type->fields, type->field_count, sizeof *fields, by_offset);
    return check_fields(type);
}

static gs_status create(gs_struct **type, const char *name, size_t size, size_t alignment,
                        const gs_field *fields, size_t field_count) {
    GS_NEED(type);
    *type = NULL;
    GS_NEED(name);
    if (field_count)
        GS_NEED(fields);
    static const char keyword[] = "struct ";
    if (gs_starts_with(name, keyword))
        name += strlen(keyword);
    if (!gs_is_identifier(name))
        return gs_fail(GS_ERROR_INVALID, "the name '%s' is not a C identifier", name);
    if (size == 0 || size > GS_MAX_STRUCT_BYTES || field_count > size)
        return gs_fail(GS_ERROR_INVALID,
                       "a struct has 1 to %d bytes, and at least one for each field; this one has "
                       "a size of %zu and a field count of %zu",
                       GS_MAX_STRUCT_BYTES, size, field_count);
    if (!alignment || alignment > GS_MAX_ALIGNMENT || (alignment & (alignment - 1)) ||
        size % alignment)
        return gs_fail(GS_ERROR_INVALID,
                       "the alignment is %zu; it must be 1, 2, 4, 8 or 16 and divide the size %zu",
                       alignment, size);
    gs_struct *made = malloc(sizeof *made);
    if (!made)
        return gs_fail_memory();
    *made = (gs_struct){.references = 1,
                        .size = (int)size,
                        .alignment = (int)alignment,
                        .field_count = field_count};
    gs_status status = describe(made, name, fields);
    if (status == GS_OK)
        *type = made;
    else
        gs_struct_release(made);
    return status;
}

gs_status gs_struct_create(gs_struct **type, const char *name, size_t size, size_t alignment,
                           const gs_field *fields, size_t field_count) {
    return GS_PUBLIC(create(type, name, size, alignment, fields, field_count));
}

const gs_struct *gs_struct_retain(const gs_struct *type) {
    if (type)
        ((gs_struct *)type)->references++;
    return type;
}

void gs_struct_release(gs_struct *type) {
    if (type && --type->references == 0) {
        gs_arena_free(&type->arena);
        free(type);
    }
}

const gs_field *gs_struct_field(const gs_struct *type, size_t index) {
    return type && index < type->field_count ? &type->fields[index] : NULL;
}
