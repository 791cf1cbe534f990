/* Turning the operands of the text into rows. */
#include "sim/decode/decoder.h"
#include "sim/isa/real.h"

enum { SMALLEST_ROW = 64 };

static uint8_t width_of(ptx_type type) {
    return type == PTX_PRED ? SIM_PREDICATE_WIDTH : ptx_types[type].size > 4 ? 8 : 4;
}

sim_operand sim_constant(sim_decoder *d, uint64_t value, ptx_type type) {
    sim_operand operand = {0, SIM_CONSTANTS, width_of(type), type};
    const char *kind = operand.width == 8 ? "8" : operand.width == 4 ? "4" : "p";
    value = type == PTX_PRED     ? (value ? UINT32_MAX : 0)
            : operand.width == 4 ? (uint32_t)value
                                 : value;
    uintptr_t end = (uintptr_t)gs_dict_find(&d->constants, kind, 1, value);
    size_t bytes = type == PTX_PRED ? SMALLEST_ROW : (size_t)operand.width * SIM_LANES;
    if (!end) {
        uint64_t row[SIM_LANES];
        for (int lane = 0; lane < SIM_LANES; lane++)
            row[lane] = operand.width == 8 ? value : value << 32 | value;
        gs_text_bytes(&d->constant_bytes, row, bytes);
        end = d->constant_bytes.length;
        gs_dict_set(&d->constants, kind, 1, value, (void *)end);
    }
    operand.offset = (uint32_t)(end - bytes);
    return operand;
}

static sim_operand literal(sim_decoder *d, const ptx_operand *text, ptx_type type) {
    uint64_t bits = text->value;
    double real = text->kind == PTX_SINGLE   ? sim_float(bits)
                  : text->kind == PTX_DOUBLE ? sim_double(bits)
                                             : (double)(int64_t)bits;
    if (type == PTX_F64 && text->kind != PTX_DOUBLE)
        bits = sim_double_bits(real);
    else if (type == PTX_F32 ? text->kind != PTX_SINGLE
                             : type == PTX_B32 && text->kind == PTX_DOUBLE)
        bits = sim_float_bits((float)real);
    return sim_constant(d, bits, type);
}

static sim_operand new_register(sim_decoder *d, ptx_type type) {
    return (sim_operand){d->register_count++, SIM_FRAME, width_of(type), type};
}

static sim_operand declared_register(sim_decoder *d, const ptx_operand *text, ptx_type type) {
    if ((text->type == PTX_PRED) != (type == PTX_PRED) || width_of(text->type) < width_of(type) ||
        (text->is_negated && type != PTX_PRED))
        sim_refuse(d, "needs a .%s where it has %s, a .%s", ptx_types[type].name, text->name,
                   ptx_types[text->type].name);
    return (sim_operand){(uint32_t)text->value, SIM_FRAME, width_of(text->type), type,
                         text->is_negated};
}

/* Special registers are read into a register by an instruction of their own. */
static sim_operand special(sim_decoder *d, uint8_t which, uint64_t addend, ptx_type type) {
    sim_instruction i = {sim_read_special,   .op = OP_READ_SPECIAL, .result_count = 1,
                         .is_implied = true, .special = which,      .offset = addend,
                         .opcode = "mov"};
    static const sim_form form = {"mov"};
    i.form = &form;
    sim_give(&i, MOD_IMPLIED);
    i.results[0] = new_register(d, type);
    sim_emit(d, &i);
    return i.results[0];
}

const sim_symbol *sim_symbol_named(const sim_decoder *d, const ptx_operand *text) {
    return text->kind == PTX_NAME ? gs_dict_get(&d->symbol->module->symbols, text->name) : NULL;
}

/* A variable's or a function's address in its own space. A local one's is from the frame's start.
 */
static uint64_t address_of(sim_decoder *d, const ptx_operand *text, ptx_space *space) {
    const sim_symbol *symbol = sim_symbol_named(d, text);
    if (text->kind == PTX_NAME && !symbol)
        sim_refuse(d, "names %s, which is %s", text->name,
                   *text->name == '%' ? "no register that the simulator knows" : "not declared");
    const ptx_variable *v = symbol ? symbol->variable : text->variable;
    *space = v ? v->space : PTX_GLOBAL;
    if (!v)
        return sim_function_address(d->linker->kernel->program, symbol);
    if (v->space == PTX_SHARED)
        return sim_shared_address(d, v, symbol ? symbol : d->symbol) + text->offset;
    if (symbol && !v->type)
        sim_refuse(d, "names %s, but the simulator has no textures or surfaces", v->name);
    if (symbol && !symbol->allocation)
        sim_refuse(d, "names %s, which no module of the program defines", v->name);
    if (symbol)
        return symbol->allocation->address + text->offset;
    if (v->space != PTX_LOCAL && v->space != PTX_PARAM)
        sim_refuse(d, "names %s, which the simulator takes only outside functions", v->name);
    if (v->scope || !d->symbol->function->is_entry)
        *space = PTX_LOCAL;
    return d->addresses[text->variable->index] + text->offset;
}

sim_operand sim_decode_source(sim_decoder *d, const ptx_operand *text, ptx_type type) {
    if (text->kind == PTX_REGISTER && !text->offset)
        return declared_register(d, text, type);
    if (text->kind == PTX_INTEGER || text->kind == PTX_SINGLE || text->kind == PTX_DOUBLE)
        return literal(d, text, type);
    if (text->kind != PTX_NAME && text->kind != PTX_VARIABLE)
        sim_refuse(d, "has a source that is no register, number or variable");
    if (text->kind == PTX_NAME && sim_special_named(text->name))
        return special(d, sim_special_named(text->name), text->offset, type);
    /* From 8.0 on, cooperative groups keep their scratch in shared memory that the device reserves.
     */
    static const ptx_variable reserved = {"reserved", .size = 1024, .alignment = 16};
    if (text->kind == PTX_NAME && strcmp(text->name, "%reserved_smem_offset_1") == 0)
        return sim_constant(d, sim_shared_address(d, &reserved, &reserved), type);
    ptx_space space;
    uint64_t address = address_of(d, text, &space);
    return space == PTX_LOCAL ? special(d, SIM_FRAME_START, address, type)
                              : sim_constant(d, address, type);
}

sim_operand sim_decode_result(sim_decoder *d, const ptx_operand *text, ptx_type type) {
    if (text->kind == PTX_SINK)
        return new_register(d, type);
    if (text->kind == PTX_NAME)
        sim_refuse(d, "writes to %s, which is no declared register", text->name);
    if (text->kind != PTX_REGISTER || text->is_negated || text->offset)
        sim_refuse(d, "has a result that is no register");
    return declared_register(d, text, type);
}

static void add_one(sim_decoder *d, sim_instruction *i, const ptx_operand *text, ptx_type type,
                    bool is_result) {
    if (is_result ? i->result_count == SIM_MAX_RESULTS : i->source_count == SIM_MAX_SOURCES)
        sim_refuse(d, "has too many operands");
    if (is_result)
        i->results[i->result_count++] = sim_decode_result(d, text, type);
    else
        i->sources[i->source_count++] = sim_decode_source(d, text, type);
}

/* A b128 counts as two b64. */
void sim_add_operands(sim_decoder *d, sim_instruction *i, const ptx_operand *text, ptx_type type,
                      bool is_result) {
    bool is_double = type == PTX_B128 && text->kind == PTX_REGISTER && text->type == PTX_B128;
    if (type == PTX_B128 && !is_double)
        sim_refuse(d, "needs a .b128 register");
    ptx_operand half = *text;
    add_one(d, i, text, is_double ? PTX_B64 : type, is_result);
    half.value++;
    if (is_double)
        add_one(d, i, &half, PTX_B64, is_result);
}

static int vector_length(const sim_instruction *i) {
    return sim_has(i, MOD_v4) ? 4 : sim_has(i, MOD_v2) ? 2 : 1;
}

static void add_vector(sim_decoder *d, sim_instruction *i, const ptx_operand *text,
                       bool is_result) {
    bool is_vector = text->kind == PTX_VECTOR;
    if ((is_vector ? (int)text->count : 1) != vector_length(i))
        sim_refuse(d, "needs a vector of %d", vector_length(i));
    for (int k = 0; k < vector_length(i); k++)
        sim_add_operands(d, i, is_vector ? &text->items[k] : text, i->type, is_result);
}

/* An access straight to a variable on the stack or among the kernel's parameters has no address
 * operand, provided that it stays within the variable. Observers may miss such an access, so one to
 * the source's own local variables is never made so. */
static bool is_direct(const sim_instruction *i, const ptx_operand *base, ptx_space space) {
    if (base->kind != PTX_VARIABLE || (space != PTX_LOCAL && space != PTX_PARAM) ||
        sim_is_depot(base->variable->name))
        return false;
    uint64_t size = base->variable->size;
    return (i->access == SIM_READS || i->access == SIM_WRITES) &&
           !(space == PTX_PARAM && i->access != SIM_READS) && i->size <= size &&
           base->offset <= size - i->size && i->offset % ptx_types[i->type].size == 0;
}

static void add_address(sim_decoder *d, sim_instruction *i, const ptx_operand *text) {
    if (text->kind != PTX_ADDRESS || text->count != 1)
        sim_refuse(d, "needs an address in square brackets");
    ptx_operand base = text->items[0];
    sim_operand *address = &i->sources[i->source_count++];
    i->size = (uint8_t)(ptx_types[i->type].size * vector_length(i));
    if (base.kind != PTX_NAME && base.kind != PTX_VARIABLE) {
        i->offset = base.offset;
        base.offset = 0;
        bool is_narrow = base.kind == PTX_REGISTER && ptx_types[base.type].size < 8;
        *address = sim_decode_source(d, &base, is_narrow ? PTX_U32 : PTX_U64);
        if (i->space == PTX_PARAM && !d->symbol->function->is_entry)
            i->space = PTX_LOCAL;
        return;
    }
    ptx_space space;
    i->offset = address_of(d, &base, &space);
    if (i->space && i->space != space && !(i->space == PTX_PARAM && space == PTX_LOCAL))
        sim_refuse(d, "names %s, which is in another space", base.name);
    i->space = space;
    if (!is_direct(i, &base, space))
        *address = space == PTX_LOCAL ? special(d, SIM_FRAME_START, 0, PTX_U32)
                                      : sim_constant(d, 0, PTX_U64);
}

static ptx_type type_for(const sim_decoder *d, char letter) {
    static const char letters[] = "TSRWULP";
    ptx_type types[] = {d->types[0], d->types[1], d->types[2], d->types[0] + 1,
                        PTX_U32,     PTX_U64,     PTX_PRED};
    return types[strchr(letters, letter) - letters];
}

void sim_decode_operands(sim_decoder *d, sim_instruction *i, const char *pattern) {
    const ptx_operand *text = d->text->operands;
    uint32_t left = d->text->operand_count;
    bool is_result = true;
    bool is_optional = false;
    for (const char *c = pattern; *c; c++) {
        is_result &= *c != '=';
        is_optional |= *c == '?';
        if (strchr("=?|", *c) || (!left && is_optional))
            continue;
        if (!left)
            sim_refuse(d, "has too few operands");
        if (*c == 'A') {
            add_address(d, i, text);
        } else if (*c == 'V') {
            add_vector(d, i, text, is_result);
        } else if (c[1] == '|' && text->kind == PTX_PAIR) {
            add_one(d, i, &text->items[0], type_for(d, *c), true);
            add_one(d, i, &text->items[1], PTX_PRED, true);
        } else {
            add_one(d, i, text, type_for(d, *c), is_result);
        }
        text++;
        left--;
    }
    if (left)
        sim_refuse(d, "has too many operands");
}
