#include "dialect/unit.h"

#include "base/token.h"
#include "dialect/names.h"

#include <inttypes.h>
#include <string.h>

/* A typedef's names are those just before a comma or its semicolon, outside all brackets. */
static void find_typedefs(gs_unit *unit, const char *text) {
    int depth = -1;
    gs_token before = {0};
    for (gs_token token = gs_token_first(text); token.kind;
         before = token, token = gs_token_next(token)) {
        if (depth < 0) {
            depth = gs_token_is(token, "typedef") ? 0 : -1;
        } else if (token.kind == GS_TOKEN_PUNCTUATION) {
            char c = token.start[0];
            if (depth == 0 && (c == ',' || c == ';') && before.kind == GS_TOKEN_NAME)
                gs_strings_add(&unit->typedefs,
                               gs_substring(unit->arena, before.start, (size_t)before.length));
            depth += strchr("([{", c) ? 1 : strchr(")]}", c) || (c == ';' && depth == 0) ? -1 : 0;
        }
    }
}

gs_status gs_unit_create(gs_arena *arena, const gs_code_options *options, gs_unit **made) {
    gs_unit *unit = *made = gs_arena_alloc(arena, sizeof *unit);
    if (!unit)
        return gs_fail_memory();
    unit->arena = unit->typedefs.arena = arena;
    gs_source_init(&unit->source, arena, options->include_dirs);
    unit->source.fast_math = options->fast_math;
    if (!options->header || !*options->header)
        return GS_OK;
    unit->header = gs_skip_bom(options->header);
    unit->uses_complex = true;
    GS_TRY(gs_source_follow(&unit->source, arena, unit->header));
    gs_source_quote(&unit->source, arena, "header", unit->header);
    find_typedefs(unit, unit->header);
    for (const gs_file *file = unit->source.includes; file; file = file->next)
        find_typedefs(unit, file->text);
    return GS_OK;
}

static bool has_struct_tag(const char *text, const char *name) {
    for (gs_token token = gs_token_first(text); token.kind; token = gs_token_next(token))
        if (gs_token_is(token, "struct") && gs_token_is(gs_token_next(token), name))
            return true;
    return false;
}

static const char *header_spelling(const gs_unit *unit, const char *name) {
    if (gs_strings_has(&unit->typedefs, name))
        return gs_format(unit->arena, "%s", name);
    bool tagged = unit->header && has_struct_tag(unit->header, name);
    for (const gs_file *file = unit->source.includes; file && !tagged; file = file->next)
        tagged = has_struct_tag(file->text, name);
    return tagged ? gs_format(unit->arena, "struct %s", name) : NULL;
}

const char *gs_unit_spell(gs_unit *unit, gs_type type) {
    unit->uses_complex |= gs_kind_of(type.dtype) == GS_KIND_COMPLEX;
    if (!type.record)
        return gs_format(unit->arena, "gs_%s", gs_dtypes[type.dtype].name);
    int count = 0;
    gs_record **link = &unit->records;
    for (; *link; link = &(*link)->next, count++)
        if (gs_type_equal(type, (gs_type){GS_STRUCT, (*link)->type}))
            return (*link)->spelling;
    gs_record *record = *link = gs_arena_alloc(unit->arena, sizeof *record);
    if (!record)
        return "";
    *record = (gs_record){type.record, header_spelling(unit, type.record->name), true, NULL};
    if (!record->spelling) {
        record->from_header = false;
        record->spelling = gs_format(unit->arena, GS_USER_PREFIX "%s_%d", type.record->name, count);
    }
    return record->spelling;
}

const gs_record *gs_unit_record(const gs_unit *unit, const char *name) {
    const gs_record *record = unit->records;
    while (record && strcmp(record->type->name, name) != 0)
        record = record->next;
    return record;
}

/* Bytes between the fields become members too, so that a copy keeps them. */
static void define_record(gs_text *out, const gs_record *record) {
    const gs_struct *type = record->type;
    uint64_t at = 0;
    gs_text_format(out, "typedef struct {\nGS_ALIGNAS(%d) ", type->alignment);
    for (size_t k = 0; k <= type->field_count; k++) {
        const gs_field *field = k < type->field_count ? &type->fields[k] : NULL;
        if (field && !gs_is_identifier(field->name))
            continue;
        uint64_t next = field ? field->offset : (uint64_t)type->size;
        if (next > at)
            gs_text_format(out, "gs_u8 gs_gap%zu[%" PRIu64 "];\n", k, next - at);
        if (!field)
            break;
        gs_text_format(out, "gs_%s " GS_USER_PREFIX "%s", gs_dtypes[field->dtype].name,
                       field->name);
        gs_text_format(out, field->count ? "[%u];\n" : ";\n", field->count);
        at = next + (uint64_t)gs_dtypes[field->dtype].size * (field->count ? field->count : 1);
    }
    gs_text_format(out, "} %s;\n", record->spelling);
}

static void check_record(gs_text *out, const gs_record *record) {
    gs_text_format(out,
                   "_Static_assert(sizeof(%s) == %d && _Alignof(%s) <= %d, \"the header's %s does "
                   "not have the size and alignment given to gs_struct_create\");\n",
                   record->spelling, record->type->size, record->spelling, record->type->alignment,
                   record->type->name);
}

const char *gs_unit_declarations(const gs_unit *unit) {
    gs_text out = {unit->arena};
    if (!unit->uses_complex)
        gs_text_add(&out, "#define GS_NO_COMPLEX\n");
    gs_text_add(&out, "#include \"gs_dialect.h\"\n");
    if (unit->header) {
        gs_function_macros(&out);
        gs_text_format(&out, "#line 1 \"header\"\n%s\n\n#line 1 \"gridstride\"\n", unit->header);
    }
    for (const gs_record *record = unit->records; record; record = record->next)
        (record->from_header ? check_record : define_record)(&out, record);
    return gs_text_string(&out);
}
