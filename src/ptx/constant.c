/* Numbers and constant expressions, which have C's integer operators and precedence. */
#include "ptx/parser.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

enum { WARP_SIZE = 32, SINGLE_DIGITS = 8, DOUBLE_DIGITS = 16 };

/* The program's own locale might want a decimal comma. */
static uint64_t read_decimal_real(const char *text, char **end) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    const double real = plain ? strtod_l(text, end, plain) : strtod(text, end);
    if (plain)
        freelocale(plain);
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* Whether the token is a zero, that letter in either case, and something more. */
static bool has_prefix(const ptx_parser *p, char letter) {
    return p->length > 2 && p->start[0] == '0' && ptx_lower(p->start[1]) == letter;
}

/* Besides C's numbers, PTX has 0b101, and the bits of an f32 or an f64 after 0f or 0d. */
static ptx_operand read_number(ptx_parser *p) {
    if (p->kind != PTX_NUMBER)
        ptx_expected(p, "an operand");
    ptx_operand number = {.kind = PTX_INTEGER};
    const char *digits = p->start + 2;
    char *end;
    errno = 0;
    if (has_prefix(p, 'f') && p->length == 2 + SINGLE_DIGITS) {
        number = (ptx_operand){.kind = PTX_SINGLE, .value = strtoull(digits, &end, 16)};
    } else if (has_prefix(p, 'd') && p->length == 2 + DOUBLE_DIGITS) {
        number = (ptx_operand){.kind = PTX_DOUBLE, .value = strtoull(digits, &end, 16)};
    } else if (has_prefix(p, 'b')) {
        number.value = strtoull(digits, &end, 2);
    } else {
        number.value = strtoull(p->start, &end, 0);
        if (*end == '.' || ptx_lower(*end) == 'e') {
            number = (ptx_operand){.kind = PTX_DOUBLE, .value = read_decimal_real(p->start, &end)};
            errno = 0;
        }
    }
    if (*end == 'U')
        end++;
    if (errno || end != p->start + p->length)
        ptx_expected(p, "a number of at most 64 bits");
    ptx_advance(p);
    return number;
}

static uint64_t as_integer(const ptx_parser *p, ptx_operand operand) {
    if (operand.kind != PTX_INTEGER)
        ptx_fail(p, "expected an integer");
    return operand.value;
}

static uint64_t negated(ptx_operand number) {
    if (number.kind == PTX_INTEGER)
        return 0 - number.value;
    const int sign_position = number.kind == PTX_SINGLE ? 31 : 63;
    return number.value ^ (uint64_t)1 << sign_position;
}

static ptx_operand read_unary(ptx_parser *p) {
    if (ptx_accept(p, "WARP_SZ"))
        return (ptx_operand){.kind = PTX_INTEGER, .value = WARP_SIZE};
    const char mark = *p->start;
    if (p->kind != PTX_MARK || !strchr("+-~(", mark))
        return read_number(p);
    ptx_deepen(p);
    ptx_advance(p);
    ptx_operand x = mark == '(' ? ptx_read_constant(p) : read_unary(p);
    if (mark == '(')
        ptx_expect(p, ")");
    else if (mark == '~')
        x.value = ~as_integer(p, x);
    else if (mark == '-')
        x.value = negated(x);
    p->depth--;
    return x;
}

/* How tightly the next token binds, or 0 if it is no binary operator. */
static int precedence(const ptx_parser *p) {
    if (p->kind != PTX_MARK)
        return 0;
    switch (*p->start) {
    case '|': return 1;
    case '^': return 2;
    case '&': return 3;
    case '<':
    case '>': return p->length == 2 ? 4 : 0; /* only the shifts */
    case '+':
    case '-': return 5;
    case '*':
    case '/':
    case '%': return 6;
    default: return 0;
    }
}

/* `mark` is the operator's first character. */
static uint64_t apply(const ptx_parser *p, char mark, uint64_t a, uint64_t b) {
    switch (mark) {
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '<': return a << (b & 63);
    case '>': return (uint64_t)((int64_t)a >> (b & 63));
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    default:
        if ((int64_t)b <= 0)
            ptx_fail(p, "a constant's divisor must be positive");
        return mark == '/' ? (uint64_t)((int64_t)a / (int64_t)b) : a % b;
    }
}

/* Applies to `left` the operators that follow, while they bind at least that tightly. */
static ptx_operand read_binary(ptx_parser *p, ptx_operand left, int least) {
    for (int level = precedence(p); level >= least; level = precedence(p)) {
        const char mark = *p->start;
        ptx_advance(p);
        const ptx_operand right = read_binary(p, read_unary(p), level + 1);
        left.value = apply(p, mark, as_integer(p, left), as_integer(p, right));
    }
    return left;
}

ptx_operand ptx_continue_constant(ptx_parser *p, ptx_operand first) {
    return read_binary(p, first, 1);
}

ptx_operand ptx_read_constant(ptx_parser *p) {
    return ptx_continue_constant(p, read_unary(p));
}

uint64_t ptx_read_integer(ptx_parser *p) {
    return as_integer(p, ptx_read_constant(p));
}

uint64_t ptx_read_count(ptx_parser *p, uint64_t most, const char *what) {
    const ptx_parser before = *p;
    const uint64_t count = ptx_read_integer(p);
    if (count > most)
        ptx_fail(&before, "%s is %" PRId64 "; the limit is %" PRIu64, what, (int64_t)count, most);
    return count;
}
