#include "cuda/signature.h"

#include "base/dict.h"
#include "ptx/ptx.h"

#include <stdlib.h>
#include <string.h>

static gs_parameter describe(const ptx_variable *v) {
    char kind = v->is_pointer ? 'i' : ptx_types[v->type].kind;
    return (gs_parameter){(int)v->size, v->is_array                  ? 's'
                                        : kind == 'f' || kind == 'b' ? kind
                                                                     : 'i'};
}

static gs_status read_entry(gs_arena *arena, const ptx_function *entry, gs_signature *signature) {
    signature->symbol = gs_format(arena, "%s", entry->name);
    for (const ptx_variable *v = entry->parameters; v; v = v->next) {
        signature->parameters = gs_grow(arena, signature->parameters,
                                        (size_t)signature->parameter_count, sizeof(gs_parameter));
        if (!signature->parameters)
            return gs_fail_memory();
        signature->parameters[signature->parameter_count++] = describe(v);
    }
    return GS_OK;
}

gs_status gs_signatures_read(gs_arena *arena, const char *ptx, const gs_signature **first,
                             bool *has_variables) {
    gs_arena scratch = {0};
    gs_signature **link = (gs_signature **)first;
    ptx_module module;
    gs_status status = ptx_parse(&scratch, ptx, false, &module);
    *first = NULL;
    *has_variables = false;
    /* The compiler's own variables, such as printf's formats, have names that start with $ or __.
     */
    for (const ptx_variable *v = module.variables; v; v = v->next)
        *has_variables |= v->space != PTX_SHARED && v->linkage != PTX_EXTERN && *v->name != '$' &&
                          strncmp(v->name, "__", 2) != 0;
    for (const ptx_function *f = module.functions; f && status == GS_OK; f = f->next) {
        if (!f->is_entry || !f->body)
            continue;
        *link = gs_arena_alloc(arena, sizeof **link);
        status = *link ? read_entry(arena, f, *link) : gs_fail_memory();
        link = *link ? &(*link)->next : link;
    }
    gs_arena_free(&scratch);
    return status;
}

const char *gs_symbol_name(gs_arena *arena, const char *symbol) {
    if (strncmp(symbol, "_Z", 2) != 0)
        return symbol;
    gs_text name = {arena};
    bool nested = symbol[2] == 'N';
    const char *at = symbol + 2 + nested;
    do {
        char *start;
        size_t length = strtoul(at + (*at == 'L'), &start, 10);
        if (!length || length > strlen(start))
            break;
        /* An anonymous namespace has a name only here. */
        if (strncmp(start, "_GLOBAL__N", 10) != 0 && strncmp(start, "_INTERNAL", 9) != 0)
            gs_text_format(&name, "%s%.*s", name.length ? "::" : "", (int)length, start);
        at = start + length;
    } while (nested);
    gs_text_add(&name, *at == 'I' ? "<...>" : "");
    return gs_text_string(&name);
}
