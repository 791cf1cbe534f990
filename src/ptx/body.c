/* The body of a function: its statements, and what each name in them stands for.
 *
 * A label may be used before it is defined, so names are resolved once the whole body has been
 * read. Registers are numbered through all the scopes. A vector register takes a number for each
 * element, and its name becomes a vector of those, so later code sees `v` just as it sees `{v.x,
 * v.y}`. */
#include "base/dict.h"
#include "ptx/parser.h"

#include <stdlib.h>

enum { MOST_INDEX_DIGITS = 7 }; /* enough for PTX_MAX_REGISTERS */

/* What a name is declared as. */
typedef struct declaration {
    ptx_operand meaning;    /* of registers: the first */
    uint32_t range_length;  /* as in %r<9>; otherwise 0 */
    uint32_t vector_length; /* of each register; 0 if it is a scalar */
} declaration;

typedef struct reader {
    ptx_parser *p;
    ptx_body *body;
    gs_dict names;                /* declarations, with name_tag as their tags */
    gs_dict locations;            /* the latest .loc for each file, line and column */
    const ptx_location *location; /* the latest of all */
    ptx_variable **variables_end;
} reader;

/* `%r` and `%r<9>` may both be declared in one scope. */
static uint64_t name_tag(uint32_t scope, bool is_range) {
    return (uint64_t)scope << 1 | is_range;
}

static void define(reader *r, uint32_t scope, const char *name, declaration what) {
    const uint64_t tag = name_tag(scope, what.range_length != 0);
    if (gs_dict_find(&r->names, name, strlen(name), tag))
        ptx_fail(r->p, "%s is declared twice", name);
    declaration *kept = PTX_NEW(r->p, declaration);
    *kept = what;
    gs_dict_set(&r->names, name, strlen(name), tag, kept);
    ptx_need(r->p, kept);
}

/* The numbers that one of the declared registers takes. */
static uint32_t numbers_for_each(const declaration *registers) {
    if (registers->vector_length)
        return registers->vector_length;
    return registers->meaning.type == PTX_B128 ? 2 : 1;
}

static void declare_registers(reader *r, uint32_t scope, const ptx_variable *v) {
    const uint32_t length = (uint32_t)(v->size / ptx_types[v->type].size);
    const declaration registers = {
        .meaning = {.kind = PTX_REGISTER, .type = v->type, .value = r->body->register_count},
        .range_length = v->count,
        .vector_length = length > 1 ? length : 0};
    define(r, scope, v->name, registers);
    r->body->register_count += (v->count ? v->count : 1) * numbers_for_each(&registers);
    if (r->body->register_count > PTX_MAX_REGISTERS)
        ptx_fail(r->p, "there are more registers than the limit of %d", PTX_MAX_REGISTERS);
}

/* Adds a copy of the variable to the body's list. */
static const ptx_variable *list_variable(reader *r, uint32_t scope, const ptx_variable *declared) {
    ptx_variable *v = PTX_NEW(r->p, ptx_variable);
    *v = *declared;
    v->index = r->body->variable_count++;
    v->scope = scope;
    v->first_register = r->body->register_count;
    v->next = NULL;
    *r->variables_end = v;
    r->variables_end = &v->next;
    return v;
}

static void declare(reader *r, uint32_t scope, const ptx_variable *list) {
    for (const ptx_variable *v = list; v; v = v->next) {
        const bool is_register = v->space == PTX_REG;
        const ptx_variable *listed = !is_register || scope == 0 ? list_variable(r, scope, v) : NULL;
        if (is_register)
            declare_registers(r, scope, v);
        else
            define(r, scope, v->name,
                   (declaration){.meaning = {.kind = PTX_VARIABLE, .variable = listed}});
    }
}

/* Finds the first `length` characters of a name among one scope's declarations. A name such as %r12
 * may also be register 12 of the range %r, or register 2 of the range %r1. */
static bool find_in_scope(const reader *r, uint32_t scope, const char *name, size_t length,
                          declaration *found) {
    const declaration *whole = gs_dict_find(&r->names, name, length, name_tag(scope, false));
    if (whole) {
        *found = *whole;
        return true;
    }
    for (size_t digits = 1; digits < length && digits <= MOST_INDEX_DIGITS; digits++) {
        const size_t stem = length - digits;
        if (!ptx_is_digit(name[stem]))
            break;
        const declaration *range = gs_dict_find(&r->names, name, stem, name_tag(scope, true));
        const uint64_t index = strtoul(name + stem, NULL, 10);
        if (range && index < range->range_length) {
            *found = *range;
            found->meaning.value += index * numbers_for_each(range);
            return true;
        }
    }
    return false;
}

/* Looks in the scope, and then in those around it. */
static bool find(const reader *r, uint32_t scope, const char *name, size_t length,
                 declaration *found) {
    while (!find_in_scope(r, scope, name, length, found)) {
        if (scope == 0)
            return false;
        scope = r->body->parents[scope];
    }
    return true;
}

/* A vector register, as the vector of its elements. */
static ptx_operand spell_out(const reader *r, const declaration *vector, const char *name) {
    const uint32_t length = vector->vector_length;
    ptx_operand *elements = ptx_need(r->p, gs_arena_alloc(r->p->arena, length * sizeof *elements));
    for (uint32_t k = 0; k < length; k++) {
        elements[k] = vector->meaning;
        elements[k].value += k;
        elements[k].name = name;
    }
    return (ptx_operand){.kind = PTX_VECTOR, .count = length, .items = elements};
}

/* Finds a name such as `v.y`, which is an element of a vector register. */
static bool find_element(const reader *r, uint32_t scope, const char *name, ptx_operand *meaning) {
    const char *selector = strrchr(name, '.');
    const int element = selector ? ptx_element_named(selector) : -1;
    declaration vector;
    if (element < 0 || !find(r, scope, name, (size_t)(selector - name), &vector) ||
        (uint32_t)element >= vector.vector_length)
        return false;
    *meaning = vector.meaning;
    meaning->value += (uint64_t)element;
    return true;
}

static bool find_meaning(const reader *r, uint32_t scope, const char *name, ptx_operand *meaning) {
    declaration found;
    if (!find(r, scope, name, strlen(name), &found))
        return find_element(r, scope, name, meaning);
    *meaning = found.vector_length ? spell_out(r, &found, name) : found.meaning;
    return true;
}

/* Replaces each name in the operand by what the body declares it as, if anything. A list of targets
 * takes only labels, so that it cannot come to contain itself. */
static void resolve(const reader *r, uint32_t scope, ptx_operand *operand, bool is_target) {
    ptx_operand meaning;
    if (operand->kind == PTX_NAME && find_meaning(r, scope, operand->name, &meaning) &&
        (!is_target || meaning.kind == PTX_LABEL)) {
        meaning.name = operand->name;
        meaning.offset = operand->offset;
        meaning.is_negated = operand->is_negated;
        *operand = meaning;
    }
    for (uint32_t k = 0; k < operand->count; k++)
        resolve(r, scope, &operand->items[k], is_target || operand->kind == PTX_TARGETS);
}

static ptx_location *read_file_line_and_column(ptx_parser *p) {
    ptx_location *location = PTX_NEW(p, ptx_location);
    location->file = (uint32_t)ptx_read_count(p, UINT32_MAX, "the file's number");
    location->line = (uint32_t)ptx_read_count(p, UINT32_MAX, "the line");
    location->column = (uint32_t)ptx_read_count(p, UINT32_MAX, "the column");
    return location;
}

/* A .loc line. Its inlined_at names a location that had a .loc of its own before, which says where
 * that was inlined in turn. */
static void read_location(reader *r) {
    enum { KEY_BYTES = 3 * sizeof(uint32_t) }; /* the file, the line and the column */
    ptx_location *location = read_file_line_and_column(r->p);
    while (ptx_accept(r->p, ",")) {
        if (ptx_accept(r->p, "inlined_at")) {
            const ptx_location *call = read_file_line_and_column(r->p);
            const ptx_location *earlier =
                gs_dict_find(&r->locations, (const char *)call, KEY_BYTES, 0);
            location->inlined_at = earlier ? earlier : call;
        } else {
            ptx_expect(r->p, "function_name");
            ptx_read_operand(r->p);
        }
    }
    gs_dict_set(&r->locations, (const char *)location, KEY_BYTES, 0, location);
    r->location = location;
}

/* What follows .callprototype: `(results) _ (parameters)`, and directives that do not matter here.
 */
static const ptx_function *read_prototype(ptx_parser *p) {
    ptx_function *prototype = PTX_NEW(p, ptx_function);
    prototype->results = ptx_read_parameters(p);
    prototype->name = ptx_word(p);
    prototype->parameters = ptx_read_parameters(p);
    ptx_skip_statement(p);
    return prototype;
}

/* Reads what a name and a colon stand before, unless that is an instruction. */
static ptx_operand read_labelled(reader *r, const char *name) {
    ptx_parser *p = r->p;
    if (ptx_accept(p, ".branchtargets")) {
        ptx_operand targets = ptx_read_operands(p, ";");
        targets.kind = PTX_TARGETS;
        return targets;
    }
    if (ptx_accept(p, ".callprototype"))
        return (ptx_operand){.kind = PTX_PROTOTYPE, .prototype = read_prototype(p)};
    if (ptx_accept(p, ".calltargets")) {
        const ptx_operand targets = {.kind = PTX_CALL_TARGETS, .first_target = ptx_word(p)};
        ptx_skip_statement(p);
        return targets;
    }
    ptx_label *label = PTX_NEW(p, ptx_label);
    *label = (ptx_label){
        .name = name, .instruction = r->body->instruction_count, .next = r->body->labels};
    r->body->labels = label;
    return (ptx_operand){.kind = PTX_LABEL, .value = label->instruction};
}

static ptx_operand *read_guard(ptx_parser *p) {
    if (!ptx_accept(p, "@"))
        return NULL;
    ptx_operand *guard = PTX_NEW(p, ptx_operand);
    guard->kind = PTX_NAME;
    guard->is_negated = ptx_accept(p, "!");
    guard->name = ptx_word(p);
    return guard;
}

static void read_instruction_or_label(reader *r, uint32_t scope) {
    ptx_parser *p = r->p;
    ptx_body *body = r->body;
    ptx_instruction in = {.line = p->line, .scope = scope, .location = r->location};
    in.guard = read_guard(p);
    if (p->kind != PTX_WORD)
        ptx_expected(p, "an instruction");
    in.opcode = ptx_word(p);
    if (!in.guard && ptx_accept(p, ":")) {
        define(r, scope, in.opcode, (declaration){.meaning = read_labelled(r, in.opcode)});
        return;
    }
    /* There may be spaces before an opcode's dots. */
    for (int k = 0; p->kind == PTX_DIRECTIVE && k < PTX_MAX_NESTING; k++) {
        in.opcode = gs_format(p->arena, "%s%.*s", in.opcode, (int)p->length, p->start);
        ptx_advance(p);
    }
    const ptx_operand list = ptx_read_operands(p, ";");
    in.operands = list.items;
    in.operand_count = list.count;
    if (body->instruction_count == PTX_MAX_INSTRUCTIONS)
        ptx_fail(p, "the function has more instructions than the limit of %d",
                 PTX_MAX_INSTRUCTIONS);
    body->instructions =
        ptx_need(p, gs_grow(p->arena, body->instructions, body->instruction_count, sizeof in));
    body->instructions[body->instruction_count++] = in;
}

static uint32_t open_scope(reader *r, uint32_t parent) {
    ptx_body *body = r->body;
    body->parents =
        ptx_need(r->p, gs_grow(r->p->arena, body->parents, body->scope_count, sizeof parent));
    body->parents[body->scope_count] = parent;
    return body->scope_count++;
}

/* Reads statements in braces. */
static void read_scope(reader *r, uint32_t parent) {
    ptx_parser *p = r->p;
    const uint32_t scope = open_scope(r, parent);
    ptx_deepen(p);
    ptx_expect(p, "{");
    while (!ptx_accept(p, "}")) {
        if (ptx_at(p, "{"))
            read_scope(r, scope);
        else if (ptx_accept(p, ".loc"))
            read_location(r);
        else if (ptx_at(p, ".pragma") || ptx_at(p, ";"))
            ptx_skip_statement(p);
        else if (ptx_at_space(p))
            declare(r, scope, ptx_read_declaration(p, PTX_INTERNAL));
        else
            read_instruction_or_label(r, scope);
    }
    p->depth--;
}

void ptx_read_body(ptx_parser *p, const ptx_function *function, ptx_body *body) {
    *body = (ptx_body){0};
    reader r = {.p = p,
                .body = body,
                .names = {.arena = p->arena},
                .locations = {.arena = p->arena},
                .variables_end = &body->variables};
    const uint32_t outermost = open_scope(&r, 0);
    declare(&r, outermost, function->results);
    declare(&r, outermost, function->parameters);
    read_scope(&r, outermost);
    for (uint32_t k = 0; k < body->instruction_count; k++) {
        ptx_instruction *in = &body->instructions[k];
        if (in->guard)
            resolve(&r, in->scope, in->guard, false);
        for (uint32_t j = 0; j < in->operand_count; j++)
            resolve(&r, in->scope, &in->operands[j], false);
    }
    ptx_need(p, body);
}

gs_status ptx_parse_body(gs_arena *arena, const ptx_function *function, ptx_body *body) {
    jmp_buf escape;
    ptx_parser p = {
        .arena = arena, .escape = &escape, .start = function->body, .line = function->body_line};
    if (setjmp(escape))
        return arena->failed ? GS_ERROR_MEMORY : GS_ERROR_COMPILE;
    ptx_advance(&p);
    ptx_read_body(&p, function, body);
    return GS_OK;
}
