/* A module: its header, its variables, its functions' headings, and its directives for debugging.
 */
#include "base/dict.h"
#include "base/integer.h"
#include "base/token.h"
#include "ptx/parser.h"

#include <stdlib.h>

enum { TARGET_DIGITS = 1000, MOST_TUNING_COUNT = 1 << 20 };

typedef struct reader {
    ptx_parser p;
    ptx_module *module;
    gs_arena scratch; /* for one body at a time */
    ptx_variable **variables_end;
    ptx_function **functions_end;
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
        if (strncmp(word, "sm_", 3) == 0 || strncmp(word, "compute_", 8) == 0) {
            char *suffix;
            module->target = (int)(strtoul(strchr(word, '_') + 1, &suffix, 10) % TARGET_DIGITS);
            module->is_specific = *suffix != '\0';
        }
    } while (ptx_accept(p, ","));
    if (!module->target)
        ptx_fail(p, ".target names no architecture");
    /* Before PTX 2.3 there was no such directive, and addresses had the host's size. */
    if (module->version < 2.3 && !ptx_at(p, ".address_size"))
        return;
    ptx_expect(p, ".address_size");
    if (!ptx_at(p, "64"))
        ptx_expected(p, "an address size of 64");
    ptx_advance(p);
}

/* A .file directive. A time and a size may follow the name. */
static void read_file(ptx_parser *p, ptx_module *module) {
    size_t number = ptx_read_count(p, PTX_MAX_FILES, "the file's number");
    for (; module->file_count <= number; module->file_count++)
        module->files =
            ptx_need(p, gs_grow(p->arena, module->files, module->file_count, sizeof(char *)));
    module->files[number] = ptx_string(p);
    while (ptx_accept(p, ","))
        ptx_read_constant(p);
}

/* A section of debugging data has no braces inside, and may be most of the text. So it is not cut
 * into tokens here: dwarf.c reads two of the sections when they are needed. */
static void skip_section(ptx_parser *p, ptx_module *module) {
    const bool is_info = ptx_at(p, ".debug_info");
    const bool is_abbreviations = ptx_at(p, ".debug_abbrev");
    ptx_advance(p);
    if (!ptx_at(p, "{"))
        ptx_expected(p, "'{'");
    if (is_info)
        module->debug_info = p->start;
    if (is_abbreviations)
        module->debug_abbreviations = p->start;
    const char *end = strchr(p->start, '}');
    if (!end)
        ptx_fail(p, "the section does not end");
    ptx_count_lines(p, p->start, end);
    p->start = end;
    ptx_advance(p);
}

/* A directive that tunes the machine code, such as `.maxnreg 32`. Only those matter here that limit
 * a block, its registers or its cluster. */
static void read_tuning(ptx_parser *p, ptx_function *f) {
    bool is_most = ptx_at(p, ".maxntid");
    bool is_exact = ptx_at(p, ".reqntid");
    bool is_cluster = ptx_at(p, ".reqnctapercluster");
    bool is_most_blocks = ptx_at(p, ".maxclusterrank");
    bool is_most_registers = ptx_at(p, ".maxnreg");
    bool is_least_blocks = ptx_at(p, ".minnctapersm");
    uint32_t sizes[3] = {1, 1, 1};
    f->needs_cluster |= ptx_at(p, ".explicitcluster");
    if (ptx_at(p, ".blocksareclusters"))
        ptx_fail(p, ".blocksareclusters is not supported by the simulator");
    if (p->kind != PTX_DIRECTIVE)
        ptx_expected(p, "'{' or ';'");
    ptx_advance(p);
    for (int d = 0; d < 3 && p->kind == PTX_NUMBER; d++) {
        sizes[d] = (uint32_t)ptx_read_count(p, MOST_TUNING_COUNT, "the count");
        ptx_accept(p, ",");
    }
    if (is_most || is_exact)
        f->max_threads = (uint32_t)gs_smaller((int64_t)sizes[0] * sizes[1] * sizes[2], INT32_MAX);
    if (is_exact)
        memcpy(f->required_threads, sizes, sizeof sizes);
    if (is_cluster)
        memcpy(f->required_cluster, sizes, sizeof sizes);
    if (is_most_blocks)
        f->max_cluster_blocks = sizes[0];
    if (is_least_blocks)
        f->min_blocks = sizes[0];
    if (is_most_registers)
        f->max_registers = sizes[0];
}

static void skip_braces(ptx_parser *p) {
    size_t depth = 0;
    do {
        if (p->kind == PTX_END)
            ptx_expect(p, "}");
        if (ptx_at(p, "{"))
            depth++;
        else if (ptx_at(p, "}"))
            depth--;
        ptx_advance(p);
    } while (depth);
}

/* Notes where the body is, and moves past it. */
static void pass_body(reader *r, ptx_function *f) {
    gs_arena *kept = r->p.arena;
    ptx_body body;
    f->body = r->p.start;
    f->body_line = r->p.line;
    if (!r->checks_bodies) {
        skip_braces(&r->p);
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
    for (const ptx_variable *v = f->parameters; v && f->is_entry; v = v->next)
        if (v->space != PTX_PARAM)
            ptx_fail(p, "%s is a kernel's parameter, so it must be .param", v->name);
    while (!ptx_at(p, "{") && !ptx_at(p, ";")) {
        if (ptx_at(p, ".pragma"))
            ptx_skip_statement(p);
        else
            read_tuning(p, f);
    }
    if (!ptx_accept(p, ";"))
        pass_body(r, f);
    *r->functions_end = f;
    r->functions_end = &f->next;
}

static ptx_linkage read_linkage(ptx_parser *p) {
    if (ptx_accept(p, ".visible"))
        return PTX_VISIBLE;
    if (ptx_accept(p, ".extern"))
        return PTX_EXTERN;
    if (ptx_accept(p, ".weak") || ptx_accept(p, ".common"))
        return PTX_WEAK;
    return PTX_INTERNAL;
}

static void read_definition(reader *r) {
    ptx_parser *p = &r->p;
    const ptx_linkage linkage = read_linkage(p);
    if (ptx_at(p, ".entry") || ptx_at(p, ".func")) {
        read_function(r, linkage);
        return;
    }
    if (!ptx_at(p, ".global") && !ptx_at(p, ".const") && !ptx_at(p, ".shared"))
        ptx_expected(p, "a function or a variable");
    *r->variables_end = ptx_read_declaration(p, linkage);
    while (*r->variables_end)
        r->variables_end = &(*r->variables_end)->next;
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
    reader r = {.p = {.arena = arena, .escape = &escape, .start = gs_skip_bom(text), .line = 1},
                .module = module,
                .variables_end = &module->variables,
                .functions_end = &module->functions,
                .checks_bodies = checks_bodies};
    *module = (ptx_module){0};
    if (strnlen(text, PTX_MAX_BYTES + 1) > PTX_MAX_BYTES)
        return gs_fail(GS_ERROR_COMPILE, "the PTX is larger than the limit of %d MiB",
                       PTX_MAX_BYTES >> 20);
    gs_status status = read_module(&r);
    gs_arena_free(&r.scratch);
    return status;
}
