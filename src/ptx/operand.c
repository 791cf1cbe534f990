/* The operands of an instruction. What their names stand for is found later, by body.c. */
#include "base/dict.h"
#include "ptx/parser.h"

/* A name, which may have a `!` before it, and a selector or a constant to add after it. */
static ptx_operand read_name(ptx_parser *p) {
    ptx_operand operand = {.is_negated = ptx_accept(p, "!")};
    operand.name = ptx_word(p);
    operand.kind = strcmp(operand.name, "_") == 0 ? PTX_SINK : PTX_NAME;
    /* A selector such as .x is part of the word, unless a space comes before it. */
    if (p->kind == PTX_DIRECTIVE && p->length == strlen(".x")) {
        operand.name = gs_format(p->arena, "%s%.2s", operand.name, p->start);
        ptx_advance(p);
    }
    if (ptx_accept(p, "[")) {
        ptx_read_operands(p, "]");
        operand.kind = PTX_OTHER;
    } else if (ptx_at(p, "+") || ptx_at(p, "-")) {
        operand.offset = ptx_read_integer(p);
    }
    return operand;
}

static void append(const ptx_parser *p, ptx_operand *list, ptx_operand item) {
    if (list->count == PTX_MAX_OPERANDS)
        ptx_fail(p, "there are more operands than the limit of %d", PTX_MAX_OPERANDS);
    list->items = ptx_need(p, gs_grow(p->arena, list->items, list->count, sizeof item));
    list->items[list->count++] = item;
}

ptx_operand ptx_read_operands(ptx_parser *p, const char *closer) {
    ptx_operand list = {.kind = PTX_LIST};
    ptx_deepen(p);
    if (!ptx_at(p, closer)) {
        do
            append(p, &list, ptx_read_operand(p));
        while (ptx_accept(p, ","));
    }
    ptx_expect(p, closer);
    p->depth--;
    return list;
}

static ptx_operand read_bracketed(ptx_parser *p, const char *closer, ptx_operand_kind kind) {
    ptx_operand list = ptx_read_operands(p, closer);
    list.kind = kind;
    return list;
}

/* One number in parentheses may be a call's only argument, or an ordinary operand. It is left as a
 * list, for the instruction to say which, unless it starts an expression such as (1 << 4) - 1. */
static ptx_operand read_parenthesised(ptx_parser *p) {
    const ptx_operand list = read_bracketed(p, ")", PTX_LIST);
    const bool is_whole_operand = ptx_at(p, ",") || ptx_at(p, ";");
    if (list.count != 1 || list.items[0].kind != PTX_INTEGER || is_whole_operand)
        return list;
    return ptx_continue_constant(p, list.items[0]);
}

/* Any operand but a pair. */
static ptx_operand read_single(ptx_parser *p) {
    if (ptx_at(p, "!") || (p->kind == PTX_WORD && !ptx_at(p, "WARP_SZ")))
        return read_name(p);
    if (ptx_at(p, "-") && p->start[1] == '%') {
        ptx_advance(p);
        return (ptx_operand){.kind = PTX_OTHER, .name = ptx_word(p)};
    }
    if (ptx_accept(p, "{"))
        return read_bracketed(p, "}", PTX_VECTOR);
    if (ptx_accept(p, "["))
        return read_bracketed(p, "]", PTX_ADDRESS);
    if (ptx_accept(p, "("))
        return read_parenthesised(p);
    return ptx_read_constant(p);
}

ptx_operand ptx_read_operand(ptx_parser *p) {
    const ptx_operand first = read_single(p);
    if (!ptx_accept(p, "|"))
        return first;
    ptx_operand pair = {.kind = PTX_PAIR};
    append(p, &pair, first);
    append(p, &pair, read_name(p));
    return pair;
}
