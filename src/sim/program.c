/* Loading modules: linking their symbols, and making their variables. */
#include "sim/program.h"

#include "ptx/notes.h"

#include <stdlib.h>
#include <string.h>

enum { PROGRAM_SHIFT = 28, PROGRAM_NUMBERS = 1 << 16 };

static pthread_mutex_t programs_lock = PTHREAD_MUTEX_INITIALIZER;
static gsim_program *programs;

static const char *name_of(const sim_symbol *s) {
    return s->variable ? s->variable->name : s->function->name;
}

static ptx_linkage linkage_of(const sim_symbol *s) {
    return s->variable ? s->variable->linkage : s->function->linkage;
}

/* 0 for a declaration, 1 for a weak definition, and 2 for one that must be the only one. */
static int strength(const sim_symbol *s) {
    if (s->variable ? s->variable->linkage == PTX_EXTERN : !s->function->body)
        return 0;
    return linkage_of(s) == PTX_WEAK ? 1 : 2;
}

/* Keeps the strongest symbol of each name. */
static int offer(gsim_program *program, gs_dict *map, sim_symbol *s) {
    const char *name = name_of(s);
    const sim_symbol *rival = gs_dict_get(map, name);
    if (rival && strength(rival) == 2 && strength(s) == 2)
        return sim_fail(GSIM_INVALID_PTX, "line %d of the PTX: %s is defined a second time",
                        s->variable ? s->variable->line : s->function->line,
                        sim_demangle(&program->arena, name));
    if (rival && strength(rival) >= strength(s))
        return GSIM_OK;
    return gs_dict_set(map, name, strlen(name), 0, s) ? GSIM_OK : sim_fail_memory();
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
    SIM_TRY(offer(program, &module->symbols, s));
    return linkage_of(s) == PTX_INTERNAL ? GSIM_OK : offer(program, exported, s);
}

/* Has every module's names stand for the definitions that won, and drops the other symbols. */
static void resolve(gsim_program *program, const gs_dict *exported) {
    for (sim_symbol **link = &program->symbols, *s; (s = *link);) {
        gs_dict *own = (gs_dict *)&s->module->symbols;
        sim_symbol *winner = gs_dict_get(own, name_of(s));
        if (linkage_of(winner) != PTX_INTERNAL)
            winner = gs_dict_get(exported, name_of(s));
        gs_dict_set(own, name_of(s), strlen(name_of(s)), 0, winner);
        if (winner == s)
            link = &s->next;
        else
            *link = s->next;
    }
}

static int add_function(gsim_program *program, sim_symbol *s) {
    program->functions =
        gs_grow(&program->arena, program->functions, program->function_count, sizeof s);
    if (!program->functions)
        return sim_fail_memory();
    program->functions[s->index = program->function_count++] = s;
    if (!s->function->is_entry || !s->function->body)
        return GSIM_OK;
    s->kernel = gs_arena_alloc(&program->arena, sizeof *s->kernel);
    if (!s->kernel)
        return sim_fail_memory();
    s->kernel->program = program;
    s->kernel->symbol = s;
    return GSIM_OK;
}

static int add_variable(gsim_program *program, sim_symbol *s, unsigned flags) {
    const ptx_variable *v = s->variable;
    if (v->space == PTX_SHARED || v->linkage == PTX_EXTERN)
        return GSIM_OK;
    program->constant_bytes += v->space == PTX_CONST ? v->size : 0;
    if (program->constant_bytes > SIM_CONSTANT_BYTES * program->module_count)
        return sim_fail(GSIM_INVALID_PTX,
                        "line %d of the PTX: %s is past the limit of %d bytes of "
                        "constant memory",
                        v->line, v->name, SIM_CONSTANT_BYTES);
    bool is_managed = v->is_managed || flags & GSIM_HOST_VARIABLES;
    sim_allocation wanted = {
        0,       v->size + !v->size,   NULL, is_managed ? GSIM_MANAGED : GSIM_DEVICE, 0,
        v->name, v->space == PTX_CONST};
    int result = sim_allocate(&wanted, &s->allocation);
    return result ? sim_fail(result, "line %d of the PTX, for %s: %s", v->line, v->name,
                             gsim_explain())
                  : GSIM_OK;
}

static int initialise(const gsim_program *program, const sim_symbol *s) {
    const ptx_variable *v = s->variable;
    if (v->data_size)
        memcpy(s->allocation->bytes, v->data, v->data_size);
    for (const ptx_relocation *r = v->relocations; r; r = r->next) {
        const sim_symbol *target = gs_dict_get(&s->module->symbols, r->symbol);
        if (!target || (!target->function && !target->allocation))
            return sim_fail(GSIM_INVALID_PTX, "line %d of the PTX: no module defines %s", v->line,
                            r->symbol);
        uint64_t address =
            target->function ? sim_function_address(program, target) : target->allocation->address;
        uint64_t value[2] = {(address + r->addend) >> r->shift};
        memcpy(s->allocation->bytes + r->offset, value, (size_t)r->size);
    }
    return GSIM_OK;
}

static int read_module(gsim_program *program, gs_dict *exported, sim_module *module,
                       const char *text, unsigned flags) {
    size_t length = strnlen(text, PTX_MAX_BYTES + 1);
    if (!(flags & GSIM_TEXTS_STAY) && length <= PTX_MAX_BYTES)
        text = gs_substring(&program->arena, text, length);
    gs_status status = program->arena.failed ? gs_fail_memory()
                                             : ptx_parse(&program->arena, text, true, &module->ptx);
    if (status != GS_OK)
        return status == GS_ERROR_MEMORY ? GSIM_OUT_OF_MEMORY : GSIM_INVALID_PTX;
    module->symbols.arena = &program->arena;
    module->text = text;
    ptx_read_source(&program->arena, text, &module->source_name, &module->source);
    for (const ptx_variable *v = module->ptx.variables; v; v = v->next)
        SIM_TRY(declare(program, exported, module, (sim_symbol){.variable = v}));
    for (const ptx_function *f = module->ptx.functions; f; f = f->next)
        SIM_TRY(declare(program, exported, module, (sim_symbol){.function = f}));
    return GSIM_OK;
}

static int load(gsim_program *program, const char *const *texts, unsigned flags) {
    gs_dict exported = {&program->arena};
    program->modules = gs_arena_alloc(&program->arena, program->module_count * sizeof(sim_module));
    if (!program->modules)
        return sim_fail_memory();
    for (size_t k = 0; k < program->module_count; k++)
        SIM_TRY(read_module(program, &exported, &program->modules[k], texts[k], flags));
    resolve(program, &exported);
    for (sim_symbol *s = program->symbols; s; s = s->next)
        SIM_TRY(s->function ? add_function(program, s) : add_variable(program, s, flags));
    for (const sim_symbol *s = program->symbols; s; s = s->next)
        if (s->allocation)
            SIM_TRY(initialise(program, s));
    return program->arena.failed ? sim_fail_memory() : GSIM_OK;
}

static void destroy(gsim_program *program) {
    for (const sim_symbol *s = program->symbols; s; s = s->next) {
        if (s->allocation)
            sim_free(s->allocation);
        if (s->kernel)
            gs_arena_free(&s->kernel->arena);
    }
    gs_arena_free(&program->arena);
    free(program);
}

int gsim_program_load(gsim_program **made, const char *const *texts, size_t count, unsigned flags) {
    static _Atomic uint64_t loaded;
    gsim_program *program = malloc(sizeof *program);
    if (!program)
        return sim_fail_memory();
    *program = (gsim_program){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .module_count = count,
                              .is_for_host = flags & GSIM_HOST_VARIABLES,
                              .function_base =
                                  SIM_FUNCTIONS + (loaded++ % PROGRAM_NUMBERS << PROGRAM_SHIFT)};
    int result = load(program, texts, flags);
    if (result) {
        destroy(program);
        return result;
    }
    for (const sim_symbol *s = program->symbols; s; s = s->next)
        if (s->kernel)
            gsim_tell_kernel(s->function->name, NULL);
    pthread_mutex_lock(&programs_lock);
    program->next = programs;
    *made = programs = program;
    pthread_mutex_unlock(&programs_lock);
    return GSIM_OK;
}

void gsim_program_note(gsim_program *program, size_t module, const gsim_notes *notes) {
    sim_module *m = &program->modules[module];
    m->unoptimised = notes->unoptimised;
    m->optimised = notes->optimised;
    m->lacks_options = notes->lacks_options;
    if (notes->source) {
        m->source_name = gs_format(&program->arena, "%s", notes->source_name);
        m->source = gs_format(&program->arena, "%s", notes->source);
    }
}

void gsim_program_unload(gsim_program *program) {
    pthread_mutex_lock(&programs_lock);
    gsim_program **link = &programs;
    while (*link != program)
        link = &(*link)->next;
    *link = program->next;
    pthread_mutex_unlock(&programs_lock);
    destroy(program);
}

void sim_programs_restore(void) {
    pthread_mutex_lock(&programs_lock);
    for (const gsim_program *program = programs; program; program = program->next) {
        for (const sim_symbol *s = program->symbols; s; s = s->next) {
            if (s->allocation) {
                memset(s->allocation->bytes, 0, s->allocation->size);
                initialise(program, s);
            }
        }
    }
    pthread_mutex_unlock(&programs_lock);
}

const sim_symbol *sim_function_at(const gsim_program *program, uint64_t address) {
    uint64_t index = (address - program->function_base) / SIM_FUNCTION_STRIDE;
    return address % SIM_FUNCTION_STRIDE || index >= program->function_count
               ? NULL
               : program->functions[index];
}

int gsim_program_kernel(gsim_program *program, size_t module, const char *name,
                        gsim_kernel **kernel) {
    const sim_symbol *s = gs_dict_get(&program->modules[module].symbols, name);
    *kernel = s ? s->kernel : NULL;
    return *kernel ? GSIM_OK : sim_fail(GSIM_NOT_FOUND, "the module has no kernel %s", name);
}

int gsim_program_variable(gsim_program *program, size_t module, const char *name, void **data,
                          size_t *size) {
    const sim_symbol *s = gs_dict_get(&program->modules[module].symbols, name);
    if (!s || !s->allocation)
        return sim_fail(GSIM_NOT_FOUND, "the module has no variable %s", name);
    *data = (void *)s->allocation->address;
    *size = s->variable->size;
    return GSIM_OK;
}
