/* Reads the parameters of kernels from PTX, and their source names from mangled symbols. */
#include "cuda/signature.h"

#include "base/dict.h"
#include "base/string.h"
#include "ptx/ptx.h"

#include <stdlib.h>
#include <string.h>

/* Returns the kind of a parameter, as gs_parameter spells it. */
static char kind_of(const ptx_variable *parameter) {
    if (parameter->is_array)
        return 's';
    char kind = ptx_types[parameter->type].kind;
    if (!parameter->is_pointer && (kind == 'f' || kind == 'b'))
        return kind;
    return 'i';
}

/* Whether the source declares this variable in device memory. The compiler's own variables, such
 * as printf's formats, have names that start with $ or __. */
static bool is_users_variable(const ptx_variable *v) {
    return v->space != PTX_SHARED && v->linkage != PTX_EXTERN && *v->name != '$' &&
           !gs_starts_with(v->name, "__");
}

static gs_status read_entry(gs_arena *arena, const ptx_function *entry, gs_signature *signature) {
    signature->symbol = gs_format(arena, "%s", entry->name);
    for (const ptx_variable *v = entry->parameters; v; v = v->next) {
        signature->parameters = gs_grow(arena, signature->parameters,
                                        (size_t)signature->parameter_count, sizeof(gs_parameter));
        if (!signature->parameters)
            return gs_fail_memory();
        signature->parameters[signature->parameter_count++] =
            (gs_parameter){.size = (int)v->size, .kind = kind_of(v)};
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
    for (const ptx_variable *v = module.variables; v; v = v->next)
        *has_variables |= is_users_variable(v);
    for (const ptx_function *f = module.functions; f && status == GS_OK; f = f->next) {
        if (!f->is_entry || !f->body)
            continue;
        *link = gs_arena_alloc(arena, sizeof **link);
        if (!*link) {
            status = gs_fail_memory();
            break;
        }
        status = read_entry(arena, f, *link);
        link = &(*link)->next;
    }
    gs_arena_free(&scratch);
    return status;
}

/* In the Itanium C++ ABI a symbol starts with _Z, and with N if its name has several components.
 * Each component is its length and its letters, after an L if it is static. An I starts template
 * arguments. */
const char *gs_symbol_name(gs_arena *arena, const char *symbol) {
    if (!gs_starts_with(symbol, "_Z"))
        return symbol;
    gs_text name = {.arena = arena};
    bool nested = symbol[2] == 'N';
    const char *at = symbol + (nested ? 3 : 2);
    do {
        if (*at == 'L')
            at++;
        char *start;
        size_t length = strtoul(at, &start, 10);
        if (!length || length > strlen(start))
            break;
        /* These stand for anonymous namespaces, which the source does not name. */
        if (!gs_starts_with(start, "_GLOBAL__N") && !gs_starts_with(start, "_INTERNAL"))
            gs_text_format(&name, "%s%.*s", name.length ? "::" : "", (int)length, start);
        at = start + length;
    } while (nested);
    gs_text_add(&name, *at == 'I' ? "<...>" : "");
    return gs_text_string(&name);
}
