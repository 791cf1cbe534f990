/* Type names, local variables and their initialisers. */
#include "dialect/names.h"
#include "dialect/parser.h"

#include <string.h>

enum {
    CONST,
    STATIC,
    SIGNED,
    UNSIGNED,
    CHAR,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    COMPLEX,
    VOID,
    AUTO
};

static const char *const words[] = {"const", "static", "signed", "unsigned", "char", "short", "int",
                                    "long",  "float",  "double", "_Complex", "void", "auto"};

static int word_number(gs_token token) {
    if (gs_token_is(token, "complex") && !gs_token_is(gs_token_next(token), "("))
        return COMPLEX;
    for (size_t k = 0; k < GS_LENGTH(words); k++)
        if (gs_token_is(token, words[k]))
            return (int)k;
    return -1;
}

static bool is_tag_word(gs_token token) {
    return gs_token_is(token, "struct") || gs_token_is(token, "enum") ||
           gs_token_is(token, "union");
}

bool gs_parse_starts_type(gs_parser *p, gs_token token) {
    if (token.kind != GS_TOKEN_NAME)
        return false;
    const char *name = gs_token_text(p, token);
    if (gs_parse_local(p, name) || gs_parse_variable(p, name))
        return false;
    /* Two names in a row can only be a type, perhaps one that a macro makes, and a variable. */
    return word_number(token) >= 0 || is_tag_word(token) || gs_typedef_type(name) ||
           gs_unit_record(p->unit, name) || gs_strings_has(&p->unit->typedefs, name) ||
           (p->unit->header && !gs_token_is(token, "sizeof") &&
            gs_token_next(token).kind == GS_TOKEN_NAME);
}

static void parse_named_type(gs_parser *p, gs_value *type) {
    const char *tag = is_tag_word(p->token) ? gs_parse_name(p, "a type") : NULL;
    const char *name = gs_parse_name(p, "a type");
    const gs_record *record = gs_unit_record(p->unit, name);
    if (record)
        type->type = (gs_type){GS_STRUCT, record->type};
    else if (!tag && gs_typedef_type(name))
        type->type.dtype = gs_typedef_type(name);
    else if (p->unit->header)
        type->spelling = gs_format(p->arena, "%s %s", tag ? tag : "", name);
    else
        gs_parse_fail(p, type->at, "there is no type '%s'; your own go in the header", name);
}

static gs_dtype type_of_words(unsigned seen) {
    bool is_unsigned = seen & 1u << UNSIGNED;
    if (seen & 1u << COMPLEX)
        return seen & 1u << FLOAT ? GS_C64 : GS_C128;
    if (seen & (1u << FLOAT | 1u << DOUBLE))
        return seen & 1u << FLOAT ? GS_F32 : GS_F64;
    if (seen & 1u << CHAR)
        return is_unsigned ? GS_U8 : GS_I8;
    if (seen & 1u << SHORT)
        return is_unsigned ? GS_U16 : GS_I16;
    if (seen & 1u << LONG)
        return is_unsigned ? GS_U64 : GS_I64;
    return is_unsigned ? GS_U32 : GS_I32;
}

gs_value gs_parse_type(gs_parser *p) {
    const unsigned qualifiers = 1u << CONST | 1u << STATIC;
    gs_value type = {.at = p->token.start};
    unsigned seen = 0;
    bool is_named = false;
    for (;;) {
        int word = word_number(p->token);
        if (word >= 0) {
            seen |= 1u << word;
            gs_parse_advance(p);
        } else if (!is_named && !(seen & ~qualifiers)) {
            parse_named_type(p, &type);
            is_named = true;
        } else {
            break;
        }
    }
    type.constant = seen & 1u << CONST;
    if (seen & 1u << STATIC && !type.constant)
        gs_parse_fail(p, type.at, "a static variable must be const");
    if (seen & (1u << VOID | 1u << AUTO))
        type.spelling = seen & 1u << VOID ? "void" : "GS_AUTO";
    else if (!is_named)
        type.type.dtype = type_of_words(seen);
    type.is_void = seen & 1u << VOID;
    return type;
}

static const char *parse_initialiser(gs_parser *p, gs_value type, int array_depth) {
    if (gs_token_is(p->token, "{"))
        return gs_format(p->arena, "{%s}", gs_parse_braces(p, type, array_depth));
    gs_value value = gs_parse_assignment(p);
    gs_value_bound(value, type.type.dtype);
    p->has_regular_initialiser = value.is_regular;
    return gs_value_convert(p, value, type);
}

/* One member of a struct. The fields of a header's struct may be only some of its members, so they
 * tell a member's type only when it is named. */
static const char *parse_member(gs_parser *p, gs_value type, size_t *next) {
    const gs_record *record =
        type.type.record ? gs_unit_record(p->unit, type.type.record->name) : NULL;
    bool is_ours = record && !record->from_header;
    const char *at = p->token.start;
    const char *name = NULL;
    const gs_field *field = is_ours ? gs_struct_field(record->type, *next) : NULL;
    if (gs_parse_accept(p, ".")) {
        name = gs_parse_name(p, "a member's name");
        gs_parse_expect(p, "=");
        field = gs_type_field(type.type, name);
    }
    if (is_ours && (!field || field < record->type->fields + *next))
        gs_parse_fail(p, at, "%s has no such member here; they go in the order of their offsets",
                      gs_value_describe(p, type));
    if (is_ours) {
        *next = (size_t)(field - record->type->fields) + 1;
        name = gs_format(p->arena, GS_USER_PREFIX "%s", field->name);
    }
    gs_value member = {.type = {field ? field->dtype : 0, NULL}};
    const char *code = parse_initialiser(p, member, field && field->count);
    return name ? gs_format(p->arena, ".%s = %s", name, code) : code;
}

const char *gs_parse_braces(gs_parser *p, gs_value type, int array_depth) {
    gs_text list = {p->arena};
    size_t next = 0;
    gs_parse_enter(p);
    gs_parse_expect(p, "{");
    do {
        if (list.length && gs_token_is(p->token, "}"))
            break;
        gs_text_add(&list, list.length ? ", " : "");
        gs_text_add(&list, array_depth ? parse_initialiser(p, type, array_depth - 1)
                                       : parse_member(p, type, &next));
    } while (gs_parse_accept(p, ","));
    gs_parse_expect(p, "}");
    p->depth--;
    return gs_text_string(&list);
}

/* `auto` takes the type that its value is computed in. */
static const char *parse_auto(gs_parser *p, gs_value *type) {
    gs_parse_expect(p, "=");
    gs_value value = gs_parse_assignment(p);
    if (!value.pointers && value.type.dtype) {
        type->spelling = NULL;
        type->type = (gs_type){gs_dtypes[value.type.dtype].computed, value.type.record};
    }
    return gs_format(p->arena, " = %s", gs_value_convert(p, value, *type));
}

/* Whether the text from `token` on may give a variable of this name another value. */
static bool may_change(gs_token token, const char *name) {
    for (gs_token before = {0}; token.kind; token = gs_token_next(token)) {
        if (gs_token_is(token, name)) {
            gs_token next = gs_token_next(token);
            if (gs_is_assignment(next) || gs_token_is(next, "++") || gs_token_is(next, "--") ||
                gs_token_is(before, "++") || gs_token_is(before, "--") || gs_token_is(before, "&"))
                return true;
        }
        before = token;
    }
    return false;
}

static void parse_declarator(gs_parser *p, gs_value type, gs_text *out) {
    bool constant = type.constant;
    while (gs_parse_accept(p, "*")) {
        type.pointers++;
        type.constant = gs_parse_accept(p, "const");
    }
    const char *name = gs_parse_name(p, "a variable's name");
    const char *extents = "";
    const char *initial = "";
    int array_depth = 0;
    for (; gs_parse_accept(p, "["); array_depth++) {
        gs_parse_enter(p);
        const char *extent = gs_token_is(p->token, "]") ? "" : gs_parse_constant(p);
        extents = gs_format(p->arena, "%s[%s]", extents, extent);
        gs_parse_expect(p, "]");
    }
    p->depth -= array_depth;
    gs_token first = gs_token_next(p->token);
    p->has_regular_initialiser = false;
    if (type.spelling && strcmp(type.spelling, "GS_AUTO") == 0)
        initial = parse_auto(p, &type);
    else if (gs_parse_accept(p, "="))
        initial = gs_format(p->arena, " = %s", parse_initialiser(p, type, array_depth));
    gs_text_format(out, "%s%s " GS_USER_PREFIX "%s%s%s; ", constant ? "const " : "",
                   gs_value_spell(p, type), name, extents, initial);

    gs_local *local = gs_arena_alloc(p->arena, sizeof *local);
    if (!local)
        longjmp(p->failed, 1);
    type.code = gs_format(p->arena, GS_USER_PREFIX "%s", name);
    type.local = !type.pointers;
    type.pointers += array_depth;
    type.place = !array_depth;
    type.stored = true;
    type.is_void = false;
    type.is_regular = p->has_regular_initialiser && gs_value_kind(type) == GS_KIND_INTEGER &&
                      !may_change(p->token, name);
    *local = (gs_local){name, type, p->locals};
    if (constant && *initial && first.kind == GS_TOKEN_NUMBER &&
        gs_token_next(first).start == p->token.start)
        local->number = gs_token_text(p, first);
    p->locals = local;
}

const char *gs_parse_declaration(gs_parser *p) {
    gs_text out = {p->arena};
    gs_value type = gs_parse_type(p);
    do
        parse_declarator(p, type, &out);
    while (gs_parse_accept(p, ","));
    return gs_text_string(&out);
}
