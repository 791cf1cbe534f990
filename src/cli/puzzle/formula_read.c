/* From a formula's text to its tree. */
#include "base/token.h"
#include "cli/puzzle/formula_tree.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 1000, MAX_DEPTH = 64, UNARY = 7 };

static const struct {
    const char *spelling;
    int level;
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

static int find(const formula_scope *scope, const char *name) {
    int slot = scope->count;
    while (slot-- && strcmp(scope->names[slot].name, name) != 0)
        continue;
    return slot;
}

gs_status formula_declare(formula_scope *scope, formula_name name) {
    if (!gs_is_identifier(name.name))
        return gs_fail(GS_ERROR_FORMAT, "'%s' is not a name that C would take", name.name);
    if (find(scope, name.name) >= 0)
        return gs_fail(GS_ERROR_FORMAT, "the name '%s' is taken", name.name);
    if (scope->count == FORMULA_MAX_NAMES)
        return gs_fail(GS_ERROR_FORMAT, "there are more than %d names", FORMULA_MAX_NAMES);
    scope->names[scope->count++] = name;
    return GS_OK;
}

static gs_status fail_wanting(const reader *r, const char *wanted) {
    return r->token.kind ? gs_fail(GS_ERROR_FORMAT, "expected %s, but found '%.*s'", wanted,
                                   r->token.length, r->token.start)
                         : gs_fail(GS_ERROR_FORMAT, "expected %s, but the formula ends", wanted);
}

static bool accept(reader *r, const char *spelling) {
    bool is_next = gs_token_is(r->token, spelling);
    if (is_next)
        r->token = gs_token_next(r->token);
    return is_next;
}

static gs_status expect(reader *r, const char *spelling) {
    return accept(r, spelling) ? GS_OK : fail_wanting(r, gs_format(r->arena, "'%s'", spelling));
}

static gs_status keep(reader *r, formula f, const formula **kept) {
    formula *copy = gs_arena_alloc(r->arena, sizeof *copy);
    if (!copy)
        return gs_fail_memory();
    *copy = f;
    *kept = copy;
    return GS_OK;
}

static gs_status read_word(reader *r, const char **word) {
    if (r->token.kind != GS_TOKEN_NAME)
        return fail_wanting(r, "a name");
    *word = gs_substring(r->arena, r->token.start, (size_t)r->token.length);
    r->token = gs_token_next(r->token);
    return GS_OK;
}

static gs_status read_list(reader *r, const formula **operands, int count) {
    for (int k = 0; k < count; k++) {
        GS_TRY(k ? expect(r, ",") : GS_OK);
        GS_TRY(read_choice(r, &operands[k]));
    }
    return GS_OK;
}

/* "k, from, to, term" or "k, from, to, total, start, step". */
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
        GS_TRY(read_choice(r, &f->operands[3]));
        GS_TRY(expect(r, ","));
    }
    f->slot = r->scope.count;
    GS_TRY(formula_declare(&r->scope, (formula_name){index}));
    GS_TRY(total ? formula_declare(&r->scope, (formula_name){total}) : GS_OK);
    GS_TRY(read_choice(r, &f->operands[2]));
    r->scope.count = f->slot;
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
    GS_TRY(f->kind == FORMULA_SUM || f->kind == FORMULA_FOLD
               ? read_loop(r, f)
               : read_list(r, f->operands, functions[k].operands));
    return expect(r, ")");
}

static gs_status read_name(reader *r, const char *name, formula *f) {
    *f = (formula){FORMULA_NAME, .slot = find(&r->scope, name)};
    if (f->slot < 0)
        return gs_fail(GS_ERROR_FORMAT, "the name '%s' is not known here", name);
    int rank = r->scope.names[f->slot].rank;
    if (!rank)
        return GS_OK;
    GS_TRY(expect(r, "["));
    GS_TRY(read_list(r, f->operands, rank));
    return expect(r, "]");
}

static gs_status read_operand(reader *r, const formula **read) {
    formula f = {FORMULA_NUMBER};
    const char *name;
    char *end;
    if (accept(r, "(")) {
        GS_TRY(read_choice(r, read));
        return expect(r, ")");
    }
    if (r->token.kind == GS_TOKEN_NAME) {
        GS_TRY(read_word(r, &name));
        GS_TRY(accept(r, "(") ? read_call(r, name, &f) : read_name(r, name, &f));
        return keep(r, f, read);
    }
    f.number = strtod(r->token.start, &end);
    if (r->token.kind != GS_TOKEN_NUMBER || end != r->token.start + r->token.length)
        return fail_wanting(r, "a number or a name");
    r->token = gs_token_next(r->token);
    return keep(r, f, read);
}

/* Reads operators of that level and tighter ones. */
static gs_status read_binary(reader *r, int level, const formula **read) {
    formula f = {gs_token_is(r->token, "-") ? FORMULA_NEGATE : FORMULA_NOT};
    if (++r->depth > MAX_DEPTH)
        return gs_fail(GS_ERROR_FORMAT, "it is nested more than %d deep", MAX_DEPTH);
    if (accept(r, "-") || accept(r, "!")) {
        GS_TRY(read_binary(r, UNARY, &f.operands[0]));
        GS_TRY(keep(r, f, read));
    } else {
        GS_TRY(read_operand(r, read));
    }
    for (size_t k = 0; k < GS_LENGTH(operators);) {
        if (operators[k].level < level || !accept(r, operators[k].spelling)) {
            k++;
            continue;
        }
        f = (formula){operators[k].kind, .operands = {*read}};
        GS_TRY(read_binary(r, operators[k].level + 1, &f.operands[1]));
        GS_TRY(keep(r, f, read));
        k = 0;
    }
    r->depth--;
    return GS_OK;
}

static gs_status read_choice(reader *r, const formula **read) {
    GS_TRY(read_binary(r, 1, read));
    formula f = {FORMULA_CHOICE, .operands = {*read}};
    if (!accept(r, "?"))
        return GS_OK;
    GS_TRY(read_choice(r, &f.operands[1]));
    GS_TRY(expect(r, ":"));
    GS_TRY(read_choice(r, &f.operands[2]));
    return keep(r, f, read);
}

gs_status formula_read(gs_arena *arena, const char *text, const formula_scope *scope,
                       bool may_be_random, const formula **read) {
    reader r = {arena, gs_token_first(text), *scope, may_be_random};
    if (strlen(text) > MAX_BYTES)
        return gs_fail(GS_ERROR_FORMAT, "a formula may have at most %d bytes", MAX_BYTES);
    if (strstr(text, "//")) /* which would be skipped as a comment */
        return gs_fail(GS_ERROR_FORMAT, "there is no //; write floor(x / y)");
    GS_TRY(read_choice(&r, read));
    return r.token.kind ? fail_wanting(&r, "an operator") : GS_OK;
}
