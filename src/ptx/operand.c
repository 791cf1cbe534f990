/* Operands and constant expressions. */
#include "base/dict.h"
#include "ptx/parser.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

static uint64_t read_decimal_real(const char *text, char **end) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* the program's may want a comma */
    double real = plain ? strtod_l(text, end, plain) : strtod(text, end);
    uint64_t bits;
    if (plain)
        freelocale(plain);
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static ptx_operand read_number(ptx_parser *p) {
    if (p->kind != PTX_NUMBER)
        ptx_expected(p, "an operand");
    ptx_operand number = {PTX_INTEGER};
    int prefix = p->start[0] == '0' && p->length > 2 ? p->start[1] | 32 : 0;
    char *end;
    errno = 0;
    if ((prefix == 'f' && p->length == 10) || (prefix == 'd' && p->length == 18)) {
        number.kind = prefix == 'f' ? PTX_SINGLE : PTX_DOUBLE;
        number.value = strtoull(p->start + 2, &end, 16);
    } else if (prefix == 'b') {
        number.value = strtoull(p->start + 2, &end, 2);
    } else {
        number.value = strtoull(p->start, &end, 0);
        if (*end == '.' || (*end | 32) == 'e') {
            number = (ptx_operand){PTX_DOUBLE, .value = read_decimal_real(p->start, &end)};
            errno = 0;
        }
    }
    if (errno || end + (*end == 'U') != p->start + p->length)
        ptx_expected(p, "a number of at most 64 bits");
    ptx_advance(p);
    return number;
}

static uint64_t integer(const ptx_parser *p, ptx_operand operand) {
    if (operand.kind != PTX_INTEGER)
        ptx_fail(p, "expected an integer");
    return operand.value;
}

static ptx_operand read_unary(ptx_parser *p) {
    if (ptx_accept(p, "WARP_SZ"))
        return (ptx_operand){PTX_INTEGER, .value = 32};
    char mark = *p->start;
    if (p->kind != PTX_MARK || !strchr("+-~(", mark))
        return read_number(p);
    ptx_deepen(p);
    ptx_advance(p);
    ptx_operand x = mark == '(' ? ptx_read_constant(p) : read_unary(p);
    if (mark == '(')
        ptx_expect(p, ")");
    else if (mark == '~')
        x.value = ~integer(p, x);
    else if (mark == '-' && x.kind == PTX_INTEGER)
        x.value = 0 - x.value;
    else if (mark == '-')
        x.value ^= (uint64_t)1 << (x.kind == PTX_SINGLE ? 31 : 63);
    p->depth--;
    return x;
}

static int precedence(const ptx_parser *p) {
    static const char *const levels[] = {"|", "^", "&", "<>", "+-", "*/%"};
    if (p->kind != PTX_MARK || (strchr("<>", *p->start) && p->length == 1))
        return 0;
    for (int k = 0; k < (int)GS_LENGTH(levels); k++)
        if (strchr(levels[k], *p->start))
            return k + 1;
    return 0;
}

static uint64_t apply(const ptx_parser *p, char mark, uint64_t a, uint64_t b) {
    if ((mark == '/' || mark == '%') && (int64_t)b <= 0)
        ptx_fail(p, "a constant's divisor must be positive");
    return mark == '|'   ? a | b
           : mark == '^' ? a ^ b
           : mark == '&' ? a & b
           : mark == '<' ? a << (b & 63)
           : mark == '>' ? (uint64_t)((int64_t)a >> (b & 63))
           : mark == '+' ? a + b
           : mark == '-' ? a - b
           : mark == '*' ? a * b
           : mark == '/' ? (uint64_t)((int64_t)a / (int64_t)b)
                         : a % b;
}

static ptx_operand read_binary(ptx_parser *p, ptx_operand left, int least) {
    for (int level; (level = precedence(p)) >= least;) {
        char mark = *p->start;
        ptx_advance(p);
        ptx_operand right = read_binary(p, read_unary(p), level + 1);
        left.value = apply(p, mark, integer(p, left), integer(p, right));
    }
    return left;
}

ptx_operand ptx_read_constant(ptx_parser *p) {
    return read_binary(p, read_unary(p), 1);
}

uint64_t ptx_read_count(ptx_parser *p, uint64_t most, const char *what) {
    ptx_parser before = *p;
    uint64_t count = integer(p, ptx_read_constant(p));
    if (count > most)
        ptx_fail(&before, "%s is %" PRId64 "; the limit is %" PRIu64, what, (int64_t)count, most);
    return count;
}

static ptx_operand read_name(ptx_parser *p) {
    ptx_operand name = {PTX_NAME, .is_negated = ptx_accept(p, "!")};
    name.name = ptx_word(p);
    name.kind = strcmp(name.name, "_") == 0 ? PTX_SINK : PTX_NAME;
    if (ptx_accept(p, "[")) {
        ptx_read_operands(p, "]");
        name.kind = PTX_OTHER;
    } else if (ptx_at(p, "+") || ptx_at(p, "-")) {
        name.offset = integer(p, ptx_read_constant(p));
    }
    return name;
}

static void append(const ptx_parser *p, ptx_operand *list, ptx_operand item) {
    if (list->count == PTX_MAX_OPERANDS)
        ptx_fail(p, "there are more operands than the limit of %d", PTX_MAX_OPERANDS);
    list->items = ptx_need(p, gs_grow(p->arena, list->items, list->count, sizeof item));
    list->items[list->count++] = item;
}

ptx_operand ptx_read_operands(ptx_parser *p, const char *closer) {
    ptx_operand list = {PTX_LIST};
    ptx_deepen(p);
    if (!ptx_at(p, closer))
        do
            append(p, &list, ptx_read_operand(p));
        while (ptx_accept(p, ","));
    ptx_expect(p, closer);
    p->depth--;
    return list;
}

static ptx_operand read_single(ptx_parser *p) {
    if (ptx_at(p, "!") || (p->kind == PTX_WORD && !ptx_at(p, "WARP_SZ")))
        return read_name(p);
    if (ptx_at(p, "-") && p->start[1] == '%' && ptx_accept(p, "-"))
        return (ptx_operand){PTX_OTHER, .name = ptx_word(p)};
    char opener = *p->start;
    if (!ptx_accept(p, "{") && !ptx_accept(p, "[") && !ptx_accept(p, "("))
        return ptx_read_constant(p);
    ptx_operand list = ptx_read_operands(p, opener == '{' ? "}" : opener == '[' ? "]" : ")");
    list.kind = opener == '{' ? PTX_VECTOR : opener == '[' ? PTX_ADDRESS : PTX_LIST;
    if (opener == '(' && list.count == 1 && list.items->kind == PTX_INTEGER)
        return read_binary(p, *list.items, 1);
    return list;
}

ptx_operand ptx_read_operand(ptx_parser *p) {
    ptx_operand first = read_single(p);
    ptx_operand pair = {PTX_PAIR};
    if (!ptx_accept(p, "|"))
        return first;
    append(p, &pair, first);
    append(p, &pair, read_name(p));
    return pair;
}
