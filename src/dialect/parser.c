/* Tokens, errors, and the ways into the translator. */
#include "dialect/parser.h"

#include <string.h>

static void count_lines(gs_parser *p, const char *at) {
    if (at < p->line_start) {
        p->line_start = p->job->text;
        p->line = 1;
    }
    for (const char *end; (end = memchr(p->line_start, '\n', (size_t)(at - p->line_start)));) {
        p->line_start = end + 1;
        p->line++;
    }
}

const char *gs_parse_line(gs_parser *p, const char *at) {
    count_lines(p, at);
    return gs_format(p->arena, "\n#line %d \"%s\"\n", p->line, p->job->label);
}

void gs_parse_fail(gs_parser *p, const char *at, const char *format, ...) {
    enum { CONTEXT = 60 };
    va_list list;
    va_start(list, format);
    const char *message = gs_vformat(p->arena, format, list);
    va_end(list);
    count_lines(p, at);
    int column = (int)(at - p->line_start);
    int before = column < CONTEXT ? column : CONTEXT;
    size_t after = strcspn(at, "\r\n");
    gs_text margin = {p->arena};
    for (const char *c = at - before; c < at; c++)
        gs_text_add(&margin, *c == '\t' ? "\t" : " ");
    gs_error_set("%s:%d:%d: error: %s\n    %.*s\n    %s^", p->job->label, p->line, column + 1,
                 message, before + (after < CONTEXT ? (int)after : CONTEXT), at - before,
                 gs_text_string(&margin));
    longjmp(p->failed, 1);
}

void gs_parse_unexpected(gs_parser *p, const char *wanted) {
    gs_token token = p->token;
    if (token.kind == GS_TOKEN_END)
        gs_parse_fail(p, token.start, "expected %s, but the text ends", wanted);
    if (token.kind == GS_TOKEN_UNCLOSED)
        gs_parse_fail(p, token.start, "this %s is not closed",
                      token.start[0] == '/' ? "comment" : "quote");
    if ((unsigned char)token.start[0] > 126)
        gs_parse_fail(p, token.start, "expected %s, not a character outside ASCII", wanted);
    gs_parse_fail(p, token.start, "expected %s before '%s'%s", wanted, gs_token_text(p, token),
                  gs_token_is(token, "#") ? "; preprocessor lines belong in the header"
                                          : gs_python_hint(token));
}

void gs_parse_advance(gs_parser *p) {
    if (p->arena->failed)
        longjmp(p->failed, 1);
    p->open_brackets += gs_token_is(p->token, "(") || gs_token_is(p->token, "[");
    p->open_brackets -= gs_token_is(p->token, ")") || gs_token_is(p->token, "]");
    p->previous_end = p->token.start + p->token.length;
    p->token = gs_token_next(p->token);
}

bool gs_parse_accept(gs_parser *p, const char *spelling) {
    if (!gs_token_is(p->token, spelling))
        return false;
    gs_parse_advance(p);
    return true;
}

void gs_parse_expect(gs_parser *p, const char *spelling) {
    if (!gs_parse_accept(p, spelling))
        gs_parse_unexpected(p, gs_format(p->arena, "'%s'", spelling));
}

const char *gs_token_text(gs_parser *p, gs_token token) {
    return gs_substring(p->arena, token.start, (size_t)token.length);
}

const char *gs_parse_name(gs_parser *p, const char *wanted) {
    if (p->token.kind != GS_TOKEN_NAME)
        gs_parse_unexpected(p, wanted);
    const char *name = gs_token_text(p, p->token);
    gs_parse_advance(p);
    return name;
}

void gs_parse_enter(gs_parser *p) {
    if (++p->depth > GS_MAX_NESTING)
        gs_parse_fail(p, p->token.start, "this is nested past the limit of %d levels",
                      GS_MAX_NESTING);
}

const gs_local *gs_parse_local(const gs_parser *p, const char *name) {
    const gs_local *local = p->locals;
    while (local && strcmp(local->name, name) != 0)
        local = local->next;
    return local;
}

gs_variable *gs_parse_variable(const gs_parser *p, const char *name) {
    for (int k = 0; k < p->job->variable_count; k++)
        if (strcmp(p->job->variables[k].name, name) == 0)
            return &p->job->variables[k];
    return NULL;
}

gs_status gs_code_check(const char *label, const char *text) {
    if (!text)
        return gs_fail(GS_ERROR_INVALID, "the %s is NULL", label);
    if (strnlen(text, GS_MAX_CODE_BYTES + 1) > GS_MAX_CODE_BYTES)
        return gs_fail(GS_ERROR_INVALID,
                       "the %s is past the limit of 64 KiB; move code to a header", label);
    return GS_OK;
}

bool gs_code_indexes(const char *text, const char *name, bool is_0d) {
    if (!strchr(text, '[') && !strstr(text, "atomic"))
        return false;
    gs_token before = {0};
    for (gs_token token = gs_token_first(text); token.kind;
         before = token, token = gs_token_next(token)) {
        if (gs_token_is(token, name) && gs_token_is(gs_token_next(token), "[") &&
            !gs_token_is(before, ".") && !gs_token_is(before, "->"))
            return true;
        if (gs_token_is(token, "(") && before.length > 6 && !strncmp(before.start, "atomic", 6)) {
            gs_token target = gs_token_next(token);
            if (gs_token_is(is_0d && gs_token_is(target, "&") ? gs_token_next(target) : target,
                            name))
                return true;
        }
    }
    return false;
}

bool gs_code_branches(const char *text) {
    static const char *const words[] = {"?", "&&", "||", "if", "for", "while", "switch", "sizeof"};
    for (gs_token token = gs_token_first(text); token.kind; token = gs_token_next(token))
        for (size_t k = 0; k < GS_LENGTH(words); k++)
            if (gs_token_is(token, words[k]))
                return true;
    return false;
}

/* The floating type that the arrays and typed scalars meet in. */
static gs_dtype array_real(const gs_translation *job) {
    gs_dtype common = 0;
    for (int k = 0; k < job->variable_count; k++) {
        gs_dtype dtype = gs_dtype_part(job->variables[k].type.dtype);
        if (!job->variables[k].weak && gs_kind_of(dtype) == GS_KIND_REAL)
            common = common ? gs_dtype_promote(common, dtype) : dtype;
    }
    return common ? common : GS_F64;
}

static gs_status failure(const gs_parser *p) {
    return p->arena->failed ? gs_fail_memory() : GS_ERROR_COMPILE;
}

static void describe_result(gs_translation *job, gs_parser *p) {
    gs_value result = p->result;
    if (result.pointers || result.is_void)
        gs_parse_fail(p, result.at, "the last expression must give a value, not %s",
                      gs_value_describe(p, result));
    job->type = result.type;
    job->is_exact = result.stored || result.type.dtype == GS_BOOL;
    if (result.weak && gs_value_kind(result) == GS_KIND_REAL)
        job->type.dtype = p->array_real;
}

gs_status gs_translate(gs_translation *job) {
    gs_parser *p = job->parser = gs_arena_alloc(job->unit->arena, sizeof *p);
    if (!p)
        return gs_fail_memory();
    job->text = gs_skip_bom(job->text);
    p->job = job;
    p->unit = job->unit;
    p->arena = job->unit->arena;
    p->token = gs_token_first(job->text);
    p->line_start = job->text;
    p->line = 1;
    p->array_real = array_real(job);
    for (int k = 0; k < job->variable_count; k++) {
        job->variables[k].least = INT64_MIN;
        job->variables[k].most = UINT64_MAX;
        if (job->variables[k].type.record)
            gs_unit_spell(job->unit, job->variables[k].type);
    }
    gs_source_quote(&job->unit->source, p->arena, job->label, job->text);
    if (setjmp(p->failed))
        return failure(job->parser);
    job->statements = gs_parse_program(p);
    if (job->wants_value)
        describe_result(job, p);
    return GS_OK;
}

gs_status gs_translation_body(gs_translation *job, const char *sink, gs_type type,
                              const char **body) {
    gs_parser *p = job->parser;
    if (setjmp(p->failed))
        return failure(job->parser);
    const char *last = "";
    if (job->wants_value) {
        gs_value_bound(p->result, type.dtype);
        last = gs_format(p->arena, "%s%s %s;", gs_parse_line(p, p->result.at), sink,
                         gs_value_convert(p, p->result, (gs_value){.type = type}));
    }
    /* A scope of its own lets a local variable hide an argument. */
    *body = gs_format(p->arena, "{%s%s\n#line 1 \"gridstride\"\n}", job->statements, last);
    return gs_arena_status(p->arena);
}
