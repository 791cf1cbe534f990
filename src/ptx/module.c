/* What stands outside the functions' bodies. */
#include "base/dict.h"
#include "base/integer.h"
#include "base/token.h"
#include "ptx/parser.h"

#include <stdlib.h>

typedef struct reader {
    ptx_parser p;
    ptx_module *module;
    gs_arena scratch; /* for one body at a time */
    ptx_variable **last_variable;
    ptx_function **last_function;
    bool checks_bodies;
} reader;

bool ptx_is_text(const char *text) {
    gs_token first = gs_token_first(gs_skip_bom(text));
    return gs_token_is(first, ".") && gs_token_is(gs_token_next(first), "version");
}

static void read_header(ptx_parser *p, ptx_module *module) {
    ptx_expect(p, ".version");
    const ptx_operand version = ptx_read_constant(p);
    if (version.kind != PTX_DOUBLE)
        ptx_fail(p, ".version needs a number such as 9.0");
    memcpy(&module->version, &version.value, sizeof module->version);
    ptx_expect(p, ".target");
    do {
        const char *word = ptx_word(p);
        module->is_debug |= strcmp(word, "debug") == 0;
        if (strncmp(word, "sm_", 3) == 0 || strncmp(word, "compute_", 8) == 0)
            module->target = (int)(strtoul(strchr(word, '_') + 1, NULL, 10) % 1000);
    } while (ptx_accept(p, ","));
    if (!module->target)
        ptx_fail(p, ".target names no architecture");
    if (module->version < 2.3 && !ptx_at(p, ".address_size")) /* it had none, and took the host's */
        return;
    ptx_expect(p, ".address_size");
    if (!ptx_at(p, "64"))
        ptx_expected(p, "an address size of 64");
    ptx_advance(p);
}

static void read_file(ptx_parser *p, ptx_module *module) {
    size_t number = ptx_read_count(p, PTX_MAX_FILES, "the file's number");
    for (; module->file_count <= number; module->file_count++)
        module->files =
            ptx_need(p, gs_grow(p->arena, module->files, module->file_count, sizeof(char *)));
    module->files[number] = ptx_string(p);
    while (ptx_accept(p, ","))
        ptx_read_constant(p);
}

/* Debugging data, which has no braces inside and may be most of the text. */
static void skip_section(ptx_parser *p, ptx_module *module) {
    const char **kept = ptx_at(p, ".debug_info")     ? &module->debug_info
                        : ptx_at(p, ".debug_abbrev") ? &module->debug_abbreviations
                                                     : NULL;
    ptx_advance(p);
    if (!ptx_at(p, "{"))
        ptx_expected(p, "'{'");
    if (kept)
        *kept = p->start;
    const char *end = strchr(p->start, '}');
    if (!end)
        ptx_fail(p, "the section does not end");
    for (; p->start < end; p->start++)
        p->line += *p->start == '\n';
    ptx_advance(p);
}

/* Directives that tune the machine code, such as .maxnreg 32; two also limit the block. */
static void read_tuning(ptx_parser *p, ptx_function *f) {
    bool is_most = ptx_at(p, ".maxntid");
    bool is_exact = ptx_at(p, ".reqntid");
    uint32_t sizes[3] = {1, 1, 1};
    if (p->kind != PTX_DIRECTIVE)
        ptx_expected(p, "'{' or ';'");
    ptx_advance(p);
    for (int d = 0; d < 3 && p->kind == PTX_NUMBER; d++, ptx_accept(p, ","))
        sizes[d] = (uint32_t)ptx_read_count(p, 1 << 20, "the count");
    if (is_most || is_exact)
        f->max_threads = (uint32_t)gs_smaller((int64_t)sizes[0] * sizes[1] * sizes[2], INT32_MAX);
    if (is_exact)
        memcpy(f->required_threads, sizes, sizeof sizes);
}

static void skip_brackets(ptx_parser *p, const char *opener, const char *closer) {
    size_t depth = 0;
    do {
        if (p->kind == PTX_END)
            ptx_expect(p, closer);
        depth += ptx_at(p, opener) - ptx_at(p, closer);
        ptx_advance(p);
    } while (depth);
}

static void check_body(reader *r, ptx_function *f) {
    gs_arena *kept = r->p.arena;
    ptx_body body;
    f->body = r->p.start;
    f->body_line = r->p.line;
    if (!r->checks_bodies) {
        skip_brackets(&r->p, "{", "}");
        return;
    }
    r->p.arena = &r->scratch;
    ptx_read_body(&r->p, f, &body);
    r->p.arena = kept;
    gs_arena_free(&r->scratch);
}

static void read_function(reader *r, ptx_linkage linkage) {
    ptx_parser *p = &r->p;
    ptx_function *f = PTX_NEW(p, ptx_function);
    *f = (ptx_function){.line = p->line, .linkage = linkage, .is_entry = ptx_at(p, ".entry")};
    ptx_advance(p);
    f->results = f->is_entry ? NULL : ptx_read_parameters(p);
    f->name = ptx_word(p);
    f->parameters = ptx_read_parameters(p);
    while (!ptx_at(p, "{") && !ptx_at(p, ";")) {
        if (ptx_at(p, ".pragma"))
            ptx_skip_statement(p);
        else
            read_tuning(p, f);
    }
    if (!ptx_accept(p, ";"))
        check_body(r, f);
    *r->last_function = f;
    r->last_function = &f->next;
}

static void read_definition(reader *r) {
    ptx_parser *p = &r->p;
    ptx_linkage linkage = ptx_accept(p, ".visible")                            ? PTX_VISIBLE
                          : ptx_accept(p, ".extern")                           ? PTX_EXTERN
                          : ptx_accept(p, ".weak") || ptx_accept(p, ".common") ? PTX_WEAK
                                                                               : PTX_INTERNAL;
    if (ptx_at(p, ".entry") || ptx_at(p, ".func")) {
        read_function(r, linkage);
        return;
    }
    if (!ptx_at(p, ".global") && !ptx_at(p, ".const") && !ptx_at(p, ".shared"))
        ptx_expected(p, "a function or a variable");
    for (*r->last_variable = ptx_read_declaration(p, linkage); *r->last_variable;)
        r->last_variable = &(*r->last_variable)->next;
}

static gs_status read_module(reader *r) {
    ptx_parser *p = &r->p;
    if (setjmp(*p->escape))
        return p->arena->failed ? GS_ERROR_MEMORY : GS_ERROR_COMPILE;
    ptx_advance(p);
    read_header(p, r->module);
    while (p->kind != PTX_END) {
        if (ptx_accept(p, ".file"))
            read_file(p, r->module);
        else if (ptx_accept(p, ".section"))
            skip_section(p, r->module);
        else if (ptx_at(p, ".pragma") || ptx_at(p, ".alias") || ptx_at(p, ";"))
            ptx_skip_statement(p);
        else
            read_definition(r);
    }
    return GS_OK;
}

gs_status ptx_parse(gs_arena *arena, const char *text, bool checks_bodies, ptx_module *module) {
    jmp_buf escape;
    reader r = {{arena, .start = gs_skip_bom(text), .line = 1, .escape = &escape},
                module,
                {0},
                &module->variables,
                &module->functions,
                checks_bodies};
    *module = (ptx_module){0};
    if (strnlen(text, PTX_MAX_BYTES + 1) > PTX_MAX_BYTES)
        return gs_fail(GS_ERROR_COMPILE, "the PTX is larger than the limit of %d MiB",
                       PTX_MAX_BYTES >> 20);
    gs_status status = read_module(&r);
    gs_arena_free(&r.scratch);
    return status;
}
