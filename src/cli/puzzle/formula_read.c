/* Parsing a formula into a tree, by recursive descent. Binary operators are handled by precedence
 * climbing, with C's precedence. Names are looked up as they are read. */
#include "base/token.h"
#include "cli/puzzle/formula_tree.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 1000, MAX_DEPTH = 64 };

/* An operator with a higher precedence binds more tightly. */
enum { LOWEST_PRECEDENCE = 1, UNARY_PRECEDENCE = 7 };

static const struct binary_operator {
    const char *spelling;
    int precedence;
    formula_kind kind;
} operators[] = {
    {"||", 1, FORMULA_OR},      {"&&", 2, FORMULA_AND},      {"==", 3, FORMULA_EQUAL},
    {"!=", 3, FORMULA_UNEQUAL}, {"<", 4, FORMULA_LESS},      {"<=", 4, FORMULA_AT_MOST},
    {">", 4, FORMULA_GREATER},  {">=", 4, FORMULA_AT_LEAST}, {"+", 5, FORMULA_ADD},
    {"-", 5, FORMULA_SUBTRACT}, {"*", 6, FORMULA_MULTIPLY},  {"/", 6, FORMULA_DIVIDE},
    {"%", 6, FORMULA_REMAINDER}};

static const struct {
    const char *name;
    int operands;
    formula_kind kind;
} functions[] = {
    {"min", 2, FORMULA_MIN},       {"max", 2, FORMULA_MAX},     {"pow", 2, FORMULA_POW},
    {"abs", 1, FORMULA_ABS},       {"floor", 1, FORMULA_FLOOR}, {"ceil", 1, FORMULA_CEIL},
    {"sqrt", 1, FORMULA_SQRT},     {"exp", 1, FORMULA_EXP},     {"log", 1, FORMULA_LOG},
    {"random", 2, FORMULA_RANDOM}, {"sum", 2, FORMULA_SUM},     {"fold", 2, FORMULA_FOLD}};

typedef struct reader {
    gs_arena *arena;
    gs_token token;
    formula_scope scope;
    bool may_be_random;
    int depth;
} reader;

static gs_status read_choice(reader *r, const formula **read);

/* Returns the name's position in the scope, or -1. */
static int find(const formula_scope *scope, const char *name) {
    for (int position = scope->count - 1; position >= 0; position--)
        if (strcmp(scope->names[position].name, name) == 0)
            return position;
    return -1;
}

gs_status formula_declare(formula_scope *scope, formula_name name) {
    if (!gs_is_identifier(name.name))
        return gs_fail(GS_ERROR_FORMAT, "'%s' is not a valid name in C", name.name);
    if (find(scope, name.name) >= 0)
        return gs_fail(GS_ERROR_FORMAT, "the name '%s' is taken", name.name);
    if (scope->count == FORMULA_MAX_NAMES)
        return gs_fail(GS_ERROR_FORMAT, "there are more than %d names", FORMULA_MAX_NAMES);
    scope->names[scope->count++] = name;
    return GS_OK;
}

static gs_status fail_expecting(const reader *r, const char *wanted) {
    if (r->token.kind == GS_TOKEN_END)
        return gs_fail(GS_ERROR_FORMAT, "expected %s, but the formula ends", wanted);
    return gs_fail(GS_ERROR_FORMAT, "expected %s, but found '%.*s'", wanted, r->token.length,
                   r->token.start);
}

/* Moves past the next token if it is spelled so, and returns whether it was. */
static bool accept(reader *r, const char *spelling) {
    bool is_next = gs_token_is(r->token, spelling);
    if (is_next)
        r->token = gs_token_next(r->token);
    return is_next;
}

static gs_status expect(reader *r, const char *spelling) {
    return accept(r, spelling) ? GS_OK : fail_expecting(r, gs_format(r->arena, "'%s'", spelling));
}

static gs_status new_node(reader *r, formula f, const formula **node) {
    formula *copy = gs_arena_alloc(r->arena, sizeof *copy);
    if (!copy)
        return gs_fail_memory();
    *copy = f;
    *node = copy;
    return GS_OK;
}

static gs_status read_word(reader *r, const char **word) {
    if (r->token.kind != GS_TOKEN_NAME)
        return fail_expecting(r, "a name");
    *word = gs_substring(r->arena, r->token.start, (size_t)r->token.length);
    r->token = gs_token_next(r->token);
    return GS_OK;
}

static gs_status read_list(reader *r, const formula **operands, int count) {
    for (int k = 0; k < count; k++) {
        if (k)
            GS_TRY(expect(r, ","));
        GS_TRY(read_choice(r, &operands[k]));
    }
    return GS_OK;
}

/* Reads the arguments of sum(k, from, to, body) or of fold(k, from, to, total, start, body). The
 * names `k` and `total` are known only in the body. */
static gs_status read_loop(reader *r, formula *f) {
    const char *index;
    const char *total = NULL;
    GS_TRY(read_word(r, &index));
    GS_TRY(expect(r, ","));
    GS_TRY(read_list(r, f->operands, 2));
    GS_TRY(expect(r, ","));
    if (f->kind == FORMULA_FOLD) {
        GS_TRY(read_word(r, &total));
        GS_TRY(expect(r, ","));
        GS_TRY(read_choice(r, &f->operands[OPERAND_START]));
        GS_TRY(expect(r, ","));
    }
    f->position = r->scope.count;
    GS_TRY(formula_declare(&r->scope, (formula_name){.name = index}));
    if (total)
        GS_TRY(formula_declare(&r->scope, (formula_name){.name = total}));
    GS_TRY(read_choice(r, &f->operands[OPERAND_BODY]));
    r->scope.count = f->position;
    return GS_OK;
}

static gs_status read_call(reader *r, const char *name, formula *f) {
    size_t k = 0;
    while (k < GS_LENGTH(functions) && strcmp(functions[k].name, name) != 0)
        k++;
    if (k == GS_LENGTH(functions))
        return gs_fail(GS_ERROR_FORMAT, "there is no function '%s'", name);
    f->kind = functions[k].kind;
    if (f->kind == FORMULA_RANDOM && !r->may_be_random)
        return gs_fail(GS_ERROR_FORMAT, "only an argument's value can be random");
    if (f->kind == FORMULA_SUM || f->kind == FORMULA_FOLD)
        GS_TRY(read_loop(r, f));
    else
        GS_TRY(read_list(r, f->operands, functions[k].operands));
    return expect(r, ")");
}

static gs_status read_name(reader *r, const char *name, formula *f) {
    *f = (formula){.kind = FORMULA_NAME, .position = find(&r->scope, name)};
    if (f->position < 0)
        return gs_fail(GS_ERROR_FORMAT, "the name '%s' is not known here", name);
    int rank = r->scope.names[f->position].rank;
    if (!rank)
        return GS_OK;
    GS_TRY(expect(r, "["));
    GS_TRY(read_list(r, f->operands, rank));
    return expect(r, "]");
}

static gs_status read_operand(reader *r, const formula **read) {
    formula f = {.kind = FORMULA_NUMBER};
    const char *name;
    char *end;
    if (accept(r, "(")) {
        GS_TRY(read_choice(r, read));
        return expect(r, ")");
    }
    if (r->token.kind == GS_TOKEN_NAME) {
        GS_TRY(read_word(r, &name));
        GS_TRY(accept(r, "(") ? read_call(r, name, &f) : read_name(r, name, &f));
        return new_node(r, f, read);
    }
    f.number = strtod(r->token.start, &end);
    if (r->token.kind != GS_TOKEN_NUMBER || end != r->token.start + r->token.length)
        return fail_expecting(r, "a number or a name");
    r->token = gs_token_next(r->token);
    return new_node(r, f, read);
}

static gs_status read_binary(reader *r, int precedence, const formula **read);

static gs_status read_unary(reader *r, const formula **read) {
    formula f = {0};
    if (accept(r, "-"))
        f.kind = FORMULA_NEGATE;
    else if (accept(r, "!"))
        f.kind = FORMULA_NOT;
    else
        return read_operand(r, read);
    GS_TRY(read_binary(r, UNARY_PRECEDENCE, &f.operands[0]));
    return new_node(r, f, read);
}

/* Moves past the next token if it is an operator of at least that precedence, and returns it or
 * NULL. */
static const struct binary_operator *accept_operator(reader *r, int precedence) {
    for (size_t k = 0; k < GS_LENGTH(operators); k++)
        if (operators[k].precedence >= precedence && accept(r, operators[k].spelling))
            return &operators[k];
    return NULL;
}

/* Reads an expression whose operators all have at least that precedence. */
static gs_status read_binary(reader *r, int precedence, const formula **read) {
    r->depth++;
    if (r->depth > MAX_DEPTH)
        return gs_fail(GS_ERROR_FORMAT, "the formula is nested more than %d deep", MAX_DEPTH);
    GS_TRY(read_unary(r, read));
    for (;;) {
        const struct binary_operator *op = accept_operator(r, precedence);
        if (!op)
            break;
        formula f = {.kind = op->kind, .operands = {*read}};
        GS_TRY(read_binary(r, op->precedence + 1, &f.operands[1]));
        GS_TRY(new_node(r, f, read));
    }
    r->depth--;
    return GS_OK;
}

/* Reads a whole expression, which may be a choice: c ? x : y. */
static gs_status read_choice(reader *r, const formula **read) {
    GS_TRY(read_binary(r, LOWEST_PRECEDENCE, read));
    formula f = {.kind = FORMULA_CHOICE, .operands = {*read}};
    if (!accept(r, "?"))
        return GS_OK;
    GS_TRY(read_choice(r, &f.operands[1]));
    GS_TRY(expect(r, ":"));
    GS_TRY(read_choice(r, &f.operands[2]));
    return new_node(r, f, read);
}

gs_status formula_read(gs_arena *arena, const char *text, const formula_scope *scope,
                       bool may_be_random, const formula **read) {
    reader r = {.arena = arena,
                .token = gs_token_first(text),
                .scope = *scope,
                .may_be_random = may_be_random};
    if (strlen(text) > MAX_BYTES)
        return gs_fail(GS_ERROR_FORMAT, "a formula may have at most %d bytes", MAX_BYTES);
    if (strstr(text, "//")) /* which would be skipped as a comment */
        return gs_fail(GS_ERROR_FORMAT, "formulas have no // operator; write floor(x / y)");
    GS_TRY(read_choice(&r, read));
    return r.token.kind ? fail_expecting(&r, "an operator") : GS_OK;
}
