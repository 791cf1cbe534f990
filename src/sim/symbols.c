/* Linking a program's symbols, by the usual rules: a definition beats a weak one, which beats a
 * declaration, and a name may have only one definition that is not weak. */
#include "sim/symbols.h"

typedef enum strength { DECLARED, WEAKLY_DEFINED, DEFINED } strength;

static const char *name_of(const sim_symbol *s) {
    return s->variable ? s->variable->name : s->function->name;
}

static ptx_linkage linkage_of(const sim_symbol *s) {
    return s->variable ? s->variable->linkage : s->function->linkage;
}

static strength strength_of(const sim_symbol *s) {
    const bool is_defined = s->variable ? linkage_of(s) != PTX_EXTERN : s->function->body != NULL;
    if (!is_defined)
        return DECLARED;
    return linkage_of(s) == PTX_WEAK ? WEAKLY_DEFINED : DEFINED;
}

/* Puts the symbol in the map, unless that has one of its name that is as strong. */
static int keep_strongest(gsim_program *program, gs_dict *map, sim_symbol *s) {
    const char *name = name_of(s);
    const sim_symbol *rival = gs_dict_get(map, name);
    if (rival && strength_of(rival) == DEFINED && strength_of(s) == DEFINED)
        return sim_fail(CUDA_ERROR_INVALID_PTX, "line %d of the PTX: %s is defined a second time",
                        s->variable ? s->variable->line : s->function->line,
                        source_demangle(&program->arena, name));
    if (rival && strength_of(rival) >= strength_of(s))
        return CUDA_SUCCESS;
    return gs_dict_set(map, name, strlen(name), 0, s) ? CUDA_SUCCESS : sim_fail_memory();
}

static int declare(gsim_program *program, gs_dict *exported, sim_module *module,
                   sim_symbol symbol) {
    sim_symbol *s = gs_arena_alloc(&program->arena, sizeof *s);
    if (!s)
        return sim_fail_memory();
    *s = symbol;
    s->module = module;
    s->next = program->symbols;
    program->symbols = s;
    SIM_TRY(keep_strongest(program, &module->symbols, s));
    return linkage_of(s) == PTX_INTERNAL ? CUDA_SUCCESS : keep_strongest(program, exported, s);
}

int sim_declare_symbols(gsim_program *program, gs_dict *exported, sim_module *module) {
    for (const ptx_variable *v = module->ptx.variables; v; v = v->next)
        SIM_TRY(declare(program, exported, module, (sim_symbol){.variable = v}));
    for (const ptx_function *f = module->ptx.functions; f; f = f->next)
        SIM_TRY(declare(program, exported, module, (sim_symbol){.function = f}));
    return CUDA_SUCCESS;
}

void sim_resolve_symbols(gsim_program *program, const gs_dict *exported) {
    sim_symbol **link = &program->symbols;
    while (*link) {
        sim_symbol *s = *link;
        const char *name = name_of(s);
        gs_dict *own = (gs_dict *)&s->module->symbols;
        sim_symbol *winner = gs_dict_get(own, name);
        if (linkage_of(winner) != PTX_INTERNAL)
            winner = gs_dict_get(exported, name);
        gs_dict_set(own, name, strlen(name), 0, winner);
        if (winner == s)
            link = &s->next;
        else
            *link = s->next;
    }
}
