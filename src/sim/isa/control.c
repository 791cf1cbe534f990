/* Jumps, calls and barriers, which the scheduler carries out; they are only decoded here. */
#include "sim/decode/decoder.h"
#include "sim/run/run.h"

static uint32_t label(sim_decoder *d, const ptx_operand *text) {
    if (text->kind != PTX_LABEL)
        sim_refuse(d, "jumps to %s, which is no label", text->name ? text->name : "something");
    return (uint32_t)text->value;
}

static void decode_branch(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    if (text->operand_count != 1)
        sim_refuse(d, "needs one label");
    i->target = label(d, text->operands);
}

static void decode_switch(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    if (text->operand_count != 2 || text->operands[1].kind != PTX_TARGETS ||
        !text->operands[1].count)
        sim_refuse(d, "needs an index and a list of targets");
    sim_add_operands(d, i, text->operands, PTX_U32, false);
    i->target_count = (uint16_t)text->operands[1].count;
    i->targets = sim_keep(d, i->target_count * sizeof *i->targets);
    for (uint32_t k = 0; k < i->target_count; k++)
        i->targets[k] = label(d, &text->operands[1].items[k]);
}

static const sim_variable *passed(sim_decoder *d, const ptx_operand *list, uint32_t *count) {
    sim_variable *variables = sim_keep(d, list->count * sizeof *variables);
    for (*count = 0; *count < list->count; ++*count) {
        const ptx_operand *item = &list->items[*count];
        const ptx_variable *v = item->kind == PTX_VARIABLE ? item->variable : NULL;
        if (!v || v->space != PTX_PARAM || (!v->scope && d->symbol->function->is_entry))
            sim_refuse(d, "passes something other than a .param variable of its own");
        variables[*count] = (sim_variable){NULL, d->addresses[v->index], (uint32_t)v->size};
    }
    return variables;
}

static void decode_call(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    const ptx_operand *next = text->operands;
    const ptx_operand *end = next ? next + text->operand_count : NULL;
    sim_call *call = sim_keep(d, sizeof *call);
    i->call = call;
    if (next != end && next->kind == PTX_LIST)
        call->results = passed(d, next++, &call->result_count);
    if (next == end)
        sim_refuse(d, "names no function");
    const ptx_operand *target = next++;
    if (next != end && next->kind == PTX_LIST)
        call->arguments = passed(d, next++, &call->argument_count);
    if (next != end && (next + 1 != end || target->kind != PTX_REGISTER))
        sim_refuse(d, "has too many operands");
    if (target->kind == PTX_REGISTER) {
        sim_add_operands(d, i, target, PTX_U64, false);
        d->linker->calls_pointers = true;
        return;
    }
    const sim_symbol *symbol = sim_symbol_named(d, target);
    if (!symbol || !symbol->function || symbol->function->is_entry)
        sim_refuse(d, "names %s, which is no function", target->name ? target->name : "something");
    call->callee = sim_reach_function(d->linker, symbol);
    if (!call->callee)
        sim_refuse(d, "needs %s, which neither the program nor the simulator defines",
                   sim_demangle(&d->scratch, target->name));
}

/* The count of threads comes before the predicate, and may be left out. */
static void decode_reduction(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    sim_decode_operands(d, i, text->operand_count == 4 ? "T=UUP" : "T=UP");
}

static void trap(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    w->current = i;
    sim_raise(w, (uint32_t)__builtin_ctz(mask), GSIM_LAUNCH_FAILED, "executed a trap");
}

/* The hardware may sleep for no time at all. */
static void rest(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    (void)i;
    sim_poll(w, mask);
}

static void nothing(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    (void)w;
    (void)i;
    (void)mask;
}

const sim_form sim_control_forms[] = {
    {"bra", "", "[uni]", .flow = SIM_BRANCH, .decode = decode_branch},
    {"brx", "", "(idx) [uni]", .flow = SIM_SWITCH, .decode = decode_switch},
    {"call", "", "[uni]", .flow = SIM_CALL, .decode = decode_call},
    {"ret", "", "[uni]", "=", .flow = SIM_RETURN},
    {"exit", "", "", "=", .flow = SIM_EXIT},
    {"bar barrier", "", "[cta] (sync) [aligned]", "=U?U", .flow = SIM_BARRIER},
    {"bar barrier", "", "[cta] (arrive) [aligned]", "=UU", .flow = SIM_BARRIER},
    {"bar barrier", "u32", "[cta] (red) (popc) [aligned]", .flow = SIM_BARRIER,
     .decode = decode_reduction},
    {"bar barrier", "pred", "[cta] (red) (and or) [aligned]", .flow = SIM_BARRIER,
     .decode = decode_reduction},
    {"alloca", "u64", "", "T=T?U", .run = sim_grow_stack},
    {"stacksave", "u64", "", "T=", .run = sim_save_stack},
    {"stackrestore", "u64", "", "=T", .run = sim_restore_stack},
    {"trap brkpt", "", "", "=", .run = trap},
    {"nanosleep", "u32", "", "=U", .run = rest},
    {"pmevent", "", "[mask]", "=U", .run = nothing},
    {"griddepcontrol", "", "(launch_dependents wait)", "=", .run = nothing},
    {"prefetch prefetchu", "", "[global local] (L1 L2 L2::evict_last L2::evict_normal)", "=A",
     .run = nothing},
    {0}};
