/* Reading the operands of Hopper's instructions, whose lists depend on their modifiers. */
#include "sim/hopper/hopper.h"

void sim_need_specific(sim_decoder *d, bool allows_later) {
    const ptx_module *module = &d->symbol->module->ptx;
    const bool is_too_late = module->target > SIM_HOPPER && !allows_later;
    if (module->target < SIM_HOPPER || is_too_late || !module->is_specific)
        sim_refuse(d, "needs sm_90a (--arch 90a), but the code is for sm_%d", module->target);
}

const ptx_operand *sim_take_operand(sim_operand_list *list) {
    const ptx_instruction *text = list->d->text;
    if (list->taken == text->operand_count)
        sim_refuse(list->d, "has too few operands");
    return &text->operands[list->taken++];
}

int64_t sim_take_number(sim_operand_list *list, const char *name, int64_t least, int64_t most) {
    const ptx_operand *text = sim_take_operand(list);
    const int64_t value = (int64_t)text->value;
    if (text->kind == PTX_INTEGER && value >= least && value <= most)
        return value;
    if (least == most)
        sim_refuse(list->d, "needs the number %d as its %s", (int)least, name);
    sim_refuse(list->d, "needs a number from %d to %d as its %s", (int)least, (int)most, name);
}

uint16_t sim_take_source(sim_operand_list *list, sim_instruction *i, ptx_type type) {
    const uint16_t index = i->source_count;
    sim_decode_operand(list->d, i, sim_take_operand(list), type, SIM_SOURCE);
    return index;
}

sim_address sim_take_address(sim_operand_list *list, sim_instruction *i, ptx_space space) {
    sim_take_operand(list);
    return sim_decode_bracketed(list->d, i, list->taken - 1, space);
}

void sim_end_operands(const sim_operand_list *list) {
    if (list->taken < list->d->text->operand_count)
        sim_refuse(list->d, "has too many operands");
}

sim_operand sim_add_flag(sim_decoder *d, sim_instruction *i) {
    const sim_operand flag = sim_new_register(d, PTX_PRED);
    sim_instruction clear = sim_implied(d, "mov.pred");
    sim_append(d, &clear, flag, SIM_RESULT);
    sim_append(d, &clear, sim_constant(d, 0, PTX_PRED), SIM_SOURCE);
    sim_emit(d, &clear);
    sim_append(d, i, flag, SIM_RESULT);
    return flag;
}
