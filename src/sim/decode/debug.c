/* Using what -G says of a function: the calls that were inlined, which its .loc lines leave out. */
#include "ptx/notes.h"
#include "sim/decode/decoder.h"

const ptx_debug *sim_debug_of(const gsim_program *program, const sim_module *module) {
    sim_module *unread = module->debug.declared.arena ? NULL : (sim_module *)module;
    if (unread) {
        ptx_read_debug((gs_arena *)&program->arena, &module->ptx, &unread->debug);
        ptx_read_declarations((gs_arena *)&program->arena, module->text, &unread->debug);
    }
    return &module->debug;
}

void sim_find_inlined_calls(sim_decoder *d) {
    const ptx_debug *debug = sim_debug_of(d->linker->kernel->program, d->symbol->module);
    const ptx_body *body = &d->body;
    gs_dict labels = {&d->scratch};
    if (!debug->inlined.count)
        return;
    const ptx_inlined **calls = sim_borrow(d, (body->instruction_count + 1) * sizeof *calls);
    for (const ptx_label *label = body->labels; label; label = label->next)
        gs_dict_set(&labels, label->name, strlen(label->name), 0, label);
    for (const ptx_label *label = body->labels; label; label = label->next) {
        for (const ptx_inlined *c = gs_dict_get(&debug->inlined, label->name); c; c = c->next) {
            const ptx_label *end = gs_dict_get(&labels, c->end);
            for (uint32_t k = label->instruction; end && k < end->instruction; k++)
                calls[k] = calls[k] && calls[k]->depth > c->depth ? calls[k] : c;
        }
    }
    for (uint32_t k = 0; k < body->instruction_count; k++) {
        const ptx_location *own = body->instructions[k].location;
        if (!own || own->inlined_at || !calls[k])
            continue;
        ptx_location *located = sim_borrow(d, sizeof *located);
        *located = (ptx_location){own->file, own->line, own->column, &calls[k]->call};
        body->instructions[k].location = located;
    }
}
