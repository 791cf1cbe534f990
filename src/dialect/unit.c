/* Prepares the user's header and struct types for a compilation.
 *
 * The header is not parsed; only the compiler does that. It is scanned, with the files that it
 * includes, for the names of its typedefs, macros and functions. That is enough to tell a
 * declaration from an expression, and to let the header's names hide the built-in ones. */
#include "dialect/unit.h"

#include "base/string.h"
#include "base/token.h"
#include "dialect/names.h"

#include <inttypes.h>
#include <string.h>

/* The search for the end of a parameter list gives up after this many tokens. */
enum { MAX_PARAMETER_TOKENS = 1000 };

/* Lists the names that typedefs define. They are those just before a comma or the semicolon of a
 * typedef, outside all brackets. */
static void find_typedefs(gs_unit *unit, const char *text) {
    enum { OUTSIDE = -1 };
    int depth = OUTSIDE; /* of brackets within a typedef */
    gs_token before = {0};
    for (gs_token token = gs_token_first(text); token.kind;
         before = token, token = gs_token_next(token)) {
        if (depth == OUTSIDE) {
            if (gs_token_is(token, "typedef"))
                depth = 0;
        } else if (token.kind == GS_TOKEN_PUNCTUATION) {
            char c = token.start[0];
            if (depth == 0 && (c == ',' || c == ';') && before.kind == GS_TOKEN_NAME)
                gs_strings_add(&unit->typedefs,
                               gs_substring(unit->arena, before.start, (size_t)before.length));
            if (strchr("([{", c))
                depth++;
            else if (strchr(")]}", c))
                depth--;
            else if (c == ';' && depth == 0)
                depth = OUTSIDE;
        }
    }
}

/* Whether `name` stands between a type and `(...) {`. Names that start with __ are the compiler's
 * own, such as __attribute__, and do not count. */
static bool defines_function(gs_token before, gs_token name) {
    static const char *const keywords[] = {"if", "for", "while", "switch", "return"};
    gs_token token = gs_token_next(name);
    if (name.kind != GS_TOKEN_NAME || !gs_token_is(token, "(") ||
        gs_starts_with(name.start, "__") ||
        (before.kind != GS_TOKEN_NAME && !gs_token_is(before, "*")))
        return false;
    for (size_t k = 0; k < GS_LENGTH(keywords); k++)
        if (gs_token_is(name, keywords[k]))
            return false;
    int depth = 0;
    for (int count = 0; count < MAX_PARAMETER_TOKENS; count++) {
        if (gs_token_is(token, "("))
            depth++;
        else if (gs_token_is(token, ")"))
            depth--;
        token = gs_token_next(token);
        if (depth == 0)
            break;
    }
    return gs_token_is(token, "{");
}

/* Lists the typedefs, macros and functions that one file defines. */
static void find_definitions(gs_unit *unit, const char *text) {
    gs_token earlier = {0};
    gs_token before = {0};
    find_typedefs(unit, text);
    for (gs_token token = gs_token_first(text); token.kind;
         earlier = before, before = token, token = gs_token_next(token)) {
        bool is_macro = gs_token_is(earlier, "#") && gs_token_is(before, "define");
        if (token.kind == GS_TOKEN_NAME && (is_macro || defines_function(before, token)))
            gs_strings_add(is_macro ? &unit->macros : &unit->functions,
                           gs_substring(unit->arena, token.start, (size_t)token.length));
    }
}

bool gs_unit_defines(const gs_unit *unit, const char *name) {
    return gs_strings_has(&unit->macros, name) || gs_strings_has(&unit->functions, name);
}

gs_status gs_unit_create(gs_arena *arena, const gs_code_options *options, gs_unit **made) {
    gs_unit *unit = gs_arena_alloc(arena, sizeof *unit);
    *made = unit;
    if (!unit)
        return gs_fail_memory();
    unit->arena = arena;
    unit->typedefs.arena = arena;
    unit->macros.arena = arena;
    unit->functions.arena = arena;
    gs_source_init(&unit->source, arena, options->include_dirs);
    unit->source.fast_math = options->fast_math;
    if (!options->header || !*options->header)
        return GS_OK;
    unit->header = gs_skip_bom(options->header);
    unit->uses_complex = true;
    GS_TRY(gs_source_follow(&unit->source, arena, unit->header));
    gs_source_quote(&unit->source, arena, "header", unit->header);
    find_definitions(unit, unit->header);
    for (const gs_file *file = unit->source.includes; file; file = file->next)
        find_definitions(unit, file->text);
    return GS_OK;
}

static bool has_struct_tag(const char *text, const char *name) {
    for (gs_token token = gs_token_first(text); token.kind; token = gs_token_next(token))
        if (gs_token_is(token, "struct") && gs_token_is(gs_token_next(token), name))
            return true;
    return false;
}

/* How the header spells a struct of this name, as a typedef or with a tag. NULL if it has none. */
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
        if (gs_type_equal(type, (gs_type){.dtype = GS_STRUCT, .record = (*link)->type}))
            return (*link)->spelling;
    gs_record *record = gs_arena_alloc(unit->arena, sizeof *record);
    *link = record;
    if (!record)
        return "";
    *record = (gs_record){.type = type.record,
                          .spelling = header_spelling(unit, type.record->name),
                          .from_header = true};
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

static void define_gap(gs_text *out, size_t number, uint64_t from, uint64_t to) {
    if (to > from)
        gs_text_format(out, "gs_u8 gs_gap%zu[%" PRIu64 "];\n", number, to - from);
}

/* Defines a struct from its fields. The bytes between them become members too, so that a copy keeps
 * them. So do the bytes of a field whose name is not a C identifier. */
static void define_record(gs_text *out, const gs_record *record) {
    const gs_struct *type = record->type;
    uint64_t end = 0; /* of the members so far */
    gs_text_format(out, "typedef struct {\nGS_ALIGNAS(%d) ", type->alignment);
    for (size_t k = 0; k < type->field_count; k++) {
        const gs_field *field = &type->fields[k];
        if (!gs_is_identifier(field->name))
            continue;
        define_gap(out, k, end, field->offset);
        gs_text_format(out, "gs_%s " GS_USER_PREFIX "%s", gs_dtypes[field->dtype].name,
                       field->name);
        if (field->count)
            gs_text_format(out, "[%u]", field->count);
        gs_text_add(out, ";\n");
        end = field->offset + gs_field_bytes(field);
    }
    define_gap(out, type->field_count, end, (uint64_t)type->size);
    gs_text_format(out, "} %s;\n", record->spelling);
}

/* Makes the compiler check a struct of the header against its description. */
static void check_record(gs_text *out, const gs_record *record) {
    gs_text_format(out,
                   "_Static_assert(sizeof(%s) == %d && _Alignof(%s) <= %d, \"the header's %s does "
                   "not have the size and alignment given to gs_struct_create\");\n",
                   record->spelling, record->type->size, record->spelling, record->type->alignment,
                   record->type->name);
}

const char *gs_unit_declarations(const gs_unit *unit) {
    gs_text out = {.arena = unit->arena};
    if (!unit->uses_complex)
        gs_text_add(&out, "#define GS_NO_COMPLEX\n");
    gs_text_add(&out, "#include \"gs_dialect.h\"\n");
    if (unit->header) {
        gs_function_macros(&out);
        /* A header may define a macro such as __device__ only if the compiler has not. So mark the
         * macros that are not yet defined; gs_unit_closing undefines only those. */
        for (size_t k = 0; k < unit->macros.count; k++)
            gs_text_format(&out, "#ifndef %s\n#define GS_ENDS_%s\n#endif\n", unit->macros.items[k],
                           unit->macros.items[k]);
        /* Rename the header's functions, so that they cannot clash with CUDA's or the C
         * library's. */
        for (size_t k = 0; k < unit->functions.count; k++) {
            const char *name = unit->functions.items[k];
            if (!gs_strings_has(&unit->macros, name))
                gs_text_format(&out, "#undef %s\n#define %s " GS_USER_PREFIX GS_USER_PREFIX "%s\n",
                               name, name, name);
        }
        gs_text_format(&out, "#line 1 \"header\"\n%s\n\n#line 1 \"gridstride\"\n", unit->header);
    }
    for (const gs_record *record = unit->records; record; record = record->next) {
        if (record->from_header)
            check_record(&out, record);
        else
            define_record(&out, record);
    }
    return gs_text_string(&out);
}

const char *gs_unit_closing(const gs_unit *unit) {
    gs_text out = {.arena = unit->arena};
    for (size_t k = 0; k < unit->macros.count; k++)
        gs_text_format(&out, "#ifdef GS_ENDS_%s\n#undef %s\n#endif\n", unit->macros.items[k],
                       unit->macros.items[k]);
    for (size_t k = 0; k < unit->functions.count; k++)
        gs_text_format(&out, "#undef %s\n", unit->functions.items[k]);
    return gs_text_string(&out);
}
