/* The body of a function: its statements, and what each name in them stands for. */
#include "base/dict.h"
#include "ptx/parser.h"

#include <stdlib.h>

typedef struct reader {
    ptx_parser *p;
    ptx_body *body;
    gs_dict names;     /* operands, tagged by name_tag */
    gs_dict locations; /* the latest at each place */
    const ptx_location *location;
    ptx_variable **last_variable;
} reader;

static uint64_t name_tag(uint32_t scope, bool is_range) {
    return (uint64_t)scope << 1 | is_range;
}

static void define(reader *r, uint32_t scope, const char *name, ptx_operand meaning) {
    uint64_t tag = name_tag(scope, meaning.kind == PTX_REGISTER && meaning.count);
    ptx_operand *kept = PTX_NEW(r->p, ptx_operand);
    *kept = meaning;
    if (gs_dict_find(&r->names, name, strlen(name), tag))
        ptx_fail(r->p, "%s is declared twice", name);
    gs_dict_set(&r->names, name, strlen(name), tag, kept);
    ptx_need(r->p, kept);
}

static void declare(reader *r, uint32_t scope, const ptx_variable *list) {
    ptx_body *body = r->body;
    for (; list; list = list->next) {
        if (list->space == PTX_REG) {
            define(r, scope, list->name,
                   (ptx_operand){PTX_REGISTER, list->type, .count = list->count,
                                 .value = body->register_count});
            body->register_count += (list->count + !list->count) << (list->type == PTX_B128);
            if (body->register_count > PTX_MAX_REGISTERS)
                ptx_fail(r->p, "there are more registers than the limit of %d", PTX_MAX_REGISTERS);
            continue;
        }
        ptx_variable *v = PTX_NEW(r->p, ptx_variable);
        *v = *list;
        v->index = body->variable_count++;
        v->scope = scope;
        v->next = NULL;
        *r->last_variable = v;
        r->last_variable = &v->next;
        define(r, scope, v->name, (ptx_operand){PTX_VARIABLE, .variable = v});
    }
}

static bool find_in_scope(const reader *r, uint32_t scope, const char *name, ptx_operand *meaning) {
    size_t length = strlen(name);
    const ptx_operand *found = gs_dict_find(&r->names, name, length, name_tag(scope, false));
    if (found) {
        *meaning = *found;
        return true;
    }
    for (size_t cut = length - 1; cut && length - cut < 8 && strchr("0123456789", name[cut]);
         cut--) {
        uint64_t number = strtoul(name + cut, NULL, 10);
        found = gs_dict_find(&r->names, name, cut, name_tag(scope, true));
        if (found && number < found->count) {
            *meaning = (ptx_operand){PTX_REGISTER, found->type,
                                     .value = found->value + (number << (found->type == PTX_B128))};
            return true;
        }
    }
    return false;
}

static void resolve(const reader *r, uint32_t scope, ptx_operand *operand, bool is_target) {
    ptx_operand meaning;
    for (uint32_t each = scope; operand->kind == PTX_NAME; each = r->body->parents[each]) {
        if (find_in_scope(r, each, operand->name, &meaning)) {
            if (is_target && meaning.kind != PTX_LABEL)
                return;
            meaning.name = operand->name;
            meaning.offset = operand->offset;
            meaning.is_negated = operand->is_negated;
            *operand = meaning;
        }
        if (!each)
            break;
    }
    for (uint32_t k = 0; k < operand->count; k++)
        resolve(r, scope, &operand->items[k], operand->kind == PTX_TARGETS);
}

static ptx_location *read_place(ptx_parser *p) {
    ptx_location *place = PTX_NEW(p, ptx_location);
    place->file = (uint32_t)ptx_read_count(p, UINT32_MAX, "the file's number");
    place->line = (uint32_t)ptx_read_count(p, UINT32_MAX, "the line");
    place->column = (uint32_t)ptx_read_count(p, UINT32_MAX, "the column");
    return place;
}

/* inlined_at names a place whose own .loc came before, and may have been inlined in turn. */
static void read_location(reader *r) {
    enum { KEY_BYTES = 3 * sizeof(uint32_t) };
    ptx_location *place = read_place(r->p);
    while (ptx_accept(r->p, ",")) {
        if (ptx_accept(r->p, "inlined_at")) {
            const ptx_location *outer = read_place(r->p);
            place->inlined_at = gs_dict_find(&r->locations, (const char *)outer, KEY_BYTES, 0);
            place->inlined_at = place->inlined_at ? place->inlined_at : outer;
        } else {
            ptx_expect(r->p, "function_name");
            ptx_read_operand(r->p);
        }
    }
    gs_dict_set(&r->locations, (const char *)place, KEY_BYTES, 0, place);
    r->location = place;
}

void ptx_skip_statement(ptx_parser *p) {
    while (!ptx_accept(p, ";")) {
        if (p->kind == PTX_END)
            ptx_expected(p, "';'");
        ptx_advance(p);
    }
}

static void read_label(reader *r, uint32_t scope, const char *name) {
    ptx_operand meaning = {PTX_LABEL, .value = r->body->instruction_count};
    if (ptx_accept(r->p, ".branchtargets")) {
        meaning = ptx_read_operands(r->p, ";");
        meaning.kind = PTX_TARGETS;
    } else if (ptx_accept(r->p, ".callprototype") || ptx_accept(r->p, ".calltargets")) {
        ptx_skip_statement(r->p);
        meaning = (ptx_operand){PTX_TARGETS};
    } else {
        ptx_label *label = PTX_NEW(r->p, ptx_label);
        *label = (ptx_label){name, r->body->instruction_count, r->body->labels};
        r->body->labels = label;
    }
    define(r, scope, name, meaning);
}

static void read_instruction(reader *r, uint32_t scope) {
    ptx_parser *p = r->p;
    ptx_body *body = r->body;
    ptx_instruction in = {.line = p->line, .scope = scope, .location = r->location};
    if (ptx_accept(p, "@")) {
        in.guard = PTX_NEW(p, ptx_operand);
        *in.guard = (ptx_operand){PTX_NAME, .is_negated = ptx_accept(p, "!")};
        in.guard->name = ptx_word(p);
    }
    if (p->kind != PTX_WORD)
        ptx_expected(p, "an instruction");
    in.opcode = ptx_word(p);
    if (!in.guard && ptx_accept(p, ":")) {
        read_label(r, scope, in.opcode);
        return;
    }
    for (int k = 0; p->kind == PTX_DIRECTIVE && k < PTX_MAX_NESTING; k++, ptx_advance(p))
        in.opcode = gs_format(p->arena, "%s%.*s", in.opcode, (int)p->length, p->start);
    ptx_operand list = ptx_read_operands(p, ";");
    in.operands = list.items;
    in.operand_count = list.count;
    if (body->instruction_count == PTX_MAX_REGISTERS)
        ptx_fail(p, "the function has more instructions than the limit of %d", PTX_MAX_REGISTERS);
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

static void read_block(reader *r, uint32_t parent) {
    ptx_parser *p = r->p;
    uint32_t scope = open_scope(r, parent);
    ptx_deepen(p);
    ptx_expect(p, "{");
    while (!ptx_accept(p, "}")) {
        if (ptx_at(p, "{"))
            read_block(r, scope);
        else if (ptx_accept(p, ".loc"))
            read_location(r);
        else if (ptx_at(p, ".pragma") || ptx_at(p, ";"))
            ptx_skip_statement(p);
        else if (ptx_at_space(p))
            declare(r, scope, ptx_read_declaration(p, PTX_INTERNAL));
        else
            read_instruction(r, scope);
    }
    p->depth--;
}

void ptx_read_body(ptx_parser *p, const ptx_function *function, ptx_body *body) {
    reader r = {p, body, {p->arena}, {p->arena}, NULL, &body->variables};
    *body = (ptx_body){0};
    uint32_t outermost = open_scope(&r, 0);
    declare(&r, outermost, function->results);
    declare(&r, outermost, function->parameters);
    read_block(&r, outermost);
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
    ptx_parser p = {arena, .start = function->body, .line = function->body_line, .escape = &escape};
    if (setjmp(escape))
        return arena->failed ? GS_ERROR_MEMORY : GS_ERROR_COMPILE;
    ptx_advance(&p);
    ptx_read_body(&p, function, body);
    return GS_OK;
}
