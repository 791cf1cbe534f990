/* Reading a function's variables and instructions. */
#include "base/integer.h"
#include "sim/decode/decoder.h"

enum { LOCAL_GAP = 64, ROW_ALIGNMENT = 64, MAX_INLINING = 256 };

typedef struct known_opcode {
    sim_instruction instruction;
    ptx_type types[3];
    bool is_supported;
} known_opcode;

void sim_refuse(sim_decoder *d, const char *format, ...) {
    va_list list;
    va_start(list, format);
    d->refusal = gs_vformat(&d->linker->kernel->arena, format, list);
    va_end(list);
    longjmp(d->refused, 1);
}

/* Sizes stop growing past the stack's, so that the function is refused when it is entered. */
static uint32_t reserve(uint32_t *end, const ptx_variable *v) {
    int64_t gap = v->space == PTX_LOCAL ? LOCAL_GAP : 0;
    int64_t start = gs_round_up(*end + gap, gs_larger(v->alignment, 4));
    *end =
        (uint32_t)gs_smaller(gs_round_up(start + (int64_t)v->size + gap, 4), 2 * SIM_STACK_BYTES);
    return (uint32_t)start;
}

static uint32_t count_variables(const ptx_variable *list) {
    uint32_t count = 0;
    for (; list; list = list->next)
        count += list->space != PTX_REG;
    return count;
}

static bool is_on_stack(const sim_decoder *d, const ptx_variable *v) {
    bool is_kernel_parameter = d->symbol->function->is_entry && v->scope == 0;
    return v->space == PTX_LOCAL || (v->space == PTX_PARAM && !is_kernel_parameter);
}

/* Local variables come first. The arguments of calls follow, and those in sibling scopes overlap.
 */
static void place_variables(sim_decoder *d) {
    const ptx_function *function = d->symbol->function;
    sim_code *code = d->code;
    uint32_t *ends = sim_borrow(d, d->body.scope_count * sizeof *ends);
    uint32_t *starts = sim_borrow(d, d->body.scope_count * sizeof *starts);
    d->addresses = sim_borrow(d, d->body.variable_count * sizeof *d->addresses);
    code->local_alignment = 16;
    for (const ptx_variable *v = d->body.variables; v; v = v->next) {
        if (is_on_stack(d, v)) {
            d->addresses[v->index] = reserve(&ends[v->space == PTX_LOCAL ? 0 : v->scope], v);
            code->local_alignment = (uint32_t)gs_larger(code->local_alignment, v->alignment);
        } else if (v->space == PTX_PARAM) {
            d->addresses[v->index] = d->linker->kernel->info.parameters[v->index].offset;
        }
    }
    for (uint32_t scope = 0; scope < d->body.scope_count; scope++) {
        starts[scope] = scope ? ends[d->body.parents[scope]] : 0;
        ends[scope] = (uint32_t)gs_round_up(starts[scope] + ends[scope], 16);
        code->local_bytes = (uint32_t)gs_larger(code->local_bytes, ends[scope]);
    }
    if (!function->is_entry) {
        code->result_count = count_variables(function->results);
        code->parameter_count = count_variables(function->parameters);
    }
    for (const ptx_variable *v = d->body.variables; v; v = v->next) {
        if (v->space == PTX_PARAM && v->scope)
            d->addresses[v->index] += starts[v->scope];
        if (!is_on_stack(d, v) || (v->space == PTX_PARAM && v->scope))
            continue;
        gs_arena *kept = &d->linker->kernel->arena;
        code->variables = sim_need(
            d->linker, gs_grow(kept, code->variables, code->variable_count, sizeof(sim_variable)));
        code->variables[code->variable_count++] =
            (sim_variable){gs_format(kept, "%s", v->name), d->addresses[v->index],
                           (uint32_t)gs_smaller((int64_t)v->size, UINT32_MAX)};
    }
}

static const sim_place *place_of(sim_decoder *d, const ptx_location *location, int depth) {
    const ptx_module *module = &d->symbol->module->ptx;
    if (!location || depth == MAX_INLINING || location->file >= module->file_count ||
        !module->files[location->file])
        return NULL;
    sim_place *place = gs_dict_find(&d->places, "", 0, (uintptr_t)location);
    if (place)
        return place;
    place = sim_keep(d, sizeof *place);
    *place = (sim_place){module->files[location->file], location->line, location->column,
                         place_of(d, location->inlined_at, depth + 1)};
    gs_dict_set(&d->places, "", 0, (uintptr_t)location, place);
    return place;
}

static const known_opcode *look_up(sim_decoder *d, const char *opcode) {
    sim_linker *linker = d->linker;
    known_opcode *known = gs_dict_get(&linker->forms, opcode);
    if (known)
        return known;
    known = sim_need(linker, gs_arena_alloc(&linker->scratch, sizeof *known));
    opcode = known->instruction.opcode = gs_format(&linker->kernel->arena, "%s", opcode);
    known->is_supported = sim_match(opcode, &known->instruction, known->types);
    gs_dict_set(&linker->forms, opcode, strlen(opcode), 0, known);
    return known;
}

sim_instruction sim_implied(sim_decoder *d, const char *opcode) {
    sim_instruction i = look_up(d, opcode)->instruction;
    i.is_implied = true;
    sim_give(&i, MOD_IMPLIED);
    return i;
}

void sim_emit(sim_decoder *d, const sim_instruction *i) {
    d->list = sim_need(d->linker, gs_grow(&d->scratch, d->list, d->count, sizeof *i));
    sim_instruction *added = &d->list[d->count++];
    *added = *i;
    /* Line 0 marks code that the compiler could give to no line, which belongs near the last. */
    added->place = d->text ? place_of(d, d->text->location, 0) : NULL;
    if (added->place && !added->place->line && d->count > 1)
        added->place = added[-1].place;
    added->ptx_line = d->text ? d->text->line : d->symbol->function->line;
}

static void refuse_now(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    w->current = i;
    sim_raise(w, (uint32_t)__builtin_ctz(mask), GSIM_ILLEGAL_INSTRUCTION, "came to '%s', which %s",
              i->opcode, i->refusal);
}

static const char *why_unsupported(const char *opcode) {
    static const char *const families[][2] = {
        {" tex tld4 txq suld sust sured suq istypep ", "textures or surfaces"},
        {" wmma mma wgmma ldmatrix stmatrix movmatrix tcgen05 ", "tensor cores"},
        {" cp mbarrier ", "asynchronous copies or barriers"},
        {" mapa getctarank ", "clusters"}};
    size_t length = strcspn(opcode, ".");
    for (size_t k = 0; k < GS_LENGTH(families); k++)
        for (const char *c = families[k][0]; c[1]; c = strchr(c + 1, ' '))
            if (strncmp(c + 1, opcode, length) == 0 && c[length + 1] == ' ')
                return families[k][1];
    return NULL;
}

static void read_supported(sim_decoder *d, const known_opcode *known) {
    sim_instruction i = known->instruction;
    const char *feature = known->is_supported ? NULL : why_unsupported(i.opcode);
    if (!known->is_supported)
        sim_refuse(d, "is not supported%s%s",
                   feature ? ": the simulator has no " : " by the simulator",
                   feature ? feature : "");
    memcpy(d->types, known->types, sizeof d->types);
    if (d->text->guard)
        i.guard = sim_decode_source(d, d->text->guard, PTX_PRED);
    if (i.form->operands)
        sim_decode_operands(d, &i, i.form->operands);
    if (i.form->decode)
        i.form->decode(d, &i, d->text);
    sim_emit(d, &i);
}

/* Before PTX 3.2, this one needed to name no rounding. */
static const char *modern_opcode(const sim_decoder *d) {
    const bool is_old = d->symbol->module->ptx.version < 3.2;
    return is_old && strcmp(d->text->opcode, "mad.f32") == 0 ? "mad.rn.f32" : d->text->opcode;
}

static void read_instruction(sim_decoder *d) {
    const known_opcode *known = look_up(d, modern_opcode(d));
    if (setjmp(d->refused)) {
        sim_emit(d, &(sim_instruction){refuse_now, .op = OP_REFUSED, .refusal = d->refusal,
                                       .opcode = known->instruction.opcode});
        return;
    }
    read_supported(d, known);
}

static void finish(sim_decoder *d) {
    sim_code *code = d->code;
    sim_kernel_code *kernel = &d->linker->kernel->code;
    code->instruction_count = d->count;
    code->instructions = sim_keep(d, d->count * sizeof *d->list);
    memcpy(code->instructions, d->list, d->count * sizeof *d->list);
    for (sim_instruction *i = code->instructions; i < code->instructions + d->count; i++) {
        if (i->form)
            sim_select(i);
        else if (d->linker->is_direct && !kernel->refused)
            kernel->refused = i;
    }
    char *rows = sim_keep(d, d->constant_bytes.length + ROW_ALIGNMENT);
    code->constants = rows + (-(uintptr_t)rows & (ROW_ALIGNMENT - 1));
    memcpy(code->constants, gs_text_string(&d->constant_bytes), d->constant_bytes.length);
}

void sim_decode_function(sim_decoder *d) {
    const ptx_function *function = d->symbol->function;
    /* The module's load found the body sound. */
    sim_need(d->linker, ptx_parse_body(&d->scratch, function, &d->body) == GS_OK ? d : NULL);
    d->places.arena = d->constants.arena = d->constant_bytes.arena = &d->scratch;
    d->register_count = d->body.register_count;
    d->firsts = sim_borrow(d, (d->body.instruction_count + 1) * sizeof *d->firsts);
    place_variables(d);
    sim_find_inlined_calls(d);
    sim_find_objects(d);
    for (uint32_t k = 0; k < d->body.instruction_count; k++) {
        d->text = &d->body.instructions[k];
        d->firsts[k] = d->count;
        read_instruction(d);
    }
    d->firsts[d->body.instruction_count] = d->count;
    sim_instruction end = sim_implied(d, "ret");
    sim_emit(d, &end);
    sim_lay_out(d);
    sim_build_graph(d);
    if (!d->symbol->module->ptx.is_debug)
        sim_contract(d);
    sim_compact_registers(d);
    sim_need(d->linker, d->scratch.failed ? NULL : d);
    finish(d);
}
