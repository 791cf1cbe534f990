/* The optimiser removes a shared variable that nothing reads, with its stores, so no count can show
 * it. The module's unoptimised twin still has it. */
#include "analysis/profiler.h"

typedef struct search {
    gs_arena arena;
    const sim_module *module;
    ptx_module twin;
    gs_dict unvisited, shared; /* functions and variables, by name */
    const ptx_function **pending;
    size_t pending_count;
} search;

static void reach(search *s, const char *name) {
    const ptx_function *function = gs_dict_get(&s->unvisited, name);
    const ptx_function **grown =
        function ? gs_grow(&s->arena, s->pending, s->pending_count, sizeof function) : NULL;
    if (!grown)
        return;
    gs_dict_set(&s->unvisited, name, strlen(name), 0, NULL);
    s->pending = grown;
    grown[s->pending_count++] = function;
}

/* Gives each variable once. */
static const char *removed_variable(search *s, const ptx_operand *x) {
    x = x->kind == PTX_ADDRESS && x->count ? x->items : x;
    const ptx_variable *v = x->kind == PTX_VARIABLE ? x->variable
                            : x->kind == PTX_NAME   ? gs_dict_get(&s->shared, x->name)
                                                    : NULL;
    if (x->kind == PTX_NAME)
        reach(s, x->name);
    if (!v || v->space != PTX_SHARED || !v->size ||
        gs_dict_find(&s->shared, v->name, strlen(v->name), 1))
        return NULL;
    gs_dict_set(&s->shared, v->name, strlen(v->name), 1, v);
    return strstr(s->module->text, v->name) ? NULL : v->name;
}

static bool parse_twin(search *s) {
    if (!s->module->unoptimised || !strstr(s->module->unoptimised, ".shared") ||
        ptx_parse(&s->arena, s->module->unoptimised, false, &s->twin) != GS_OK)
        return false;
    for (const ptx_function *f = s->twin.functions; f; f = f->next)
        if (f->body)
            gs_dict_set(&s->unvisited, f->name, strlen(f->name), 0, f);
    for (const ptx_variable *v = s->twin.variables; v; v = v->next)
        gs_dict_set(&s->shared, v->name, strlen(v->name), 0, v);
    return true;
}

void chk_find_removed(const gsim_kernel *kernel,
                      void (*found)(void *data, const char *symbol, const chk_line *line),
                      void *data) {
    search s = {{0}, kernel->symbol->module, .unvisited = {&s.arena}, {&s.arena}};
    ptx_body body;
    if (parse_twin(&s))
        reach(&s, kernel->symbol->function->name);
    for (size_t next = 0;
         next < s.pending_count && ptx_parse_body(&s.arena, s.pending[next], &body) == GS_OK;
         next++) {
        for (uint32_t n = 0; n < body.instruction_count; n++) {
            const ptx_instruction *i = &body.instructions[n];
            const ptx_location *at = i->location;
            const char *file = at && at->file < s.twin.file_count ? s.twin.files[at->file] : NULL;
            for (uint32_t k = 0; k < i->operand_count; k++) {
                const char *symbol = removed_variable(&s, &i->operands[k]);
                if (symbol && file && source_is_users_file(file))
                    found(data, symbol, &(chk_line){file, NULL, at->line});
            }
        }
    }
    gs_arena_free(&s.arena);
}
