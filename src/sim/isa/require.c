/* Checks on an instruction's target and operands, which several families share. */
#include "sim/isa/require.h"

void sim_require_target(sim_decoder *d, int capability) {
    const int target = d->symbol->module->ptx.target;
    if (target < capability)
        sim_refuse(d, "needs sm_%d (--arch %d), but the code is for sm_%d", capability, capability,
                   target);
}

void sim_decode_for_ampere(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)i;
    (void)text;
    sim_require_target(d, SIM_AMPERE);
}

void sim_decode_for_hopper(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)i;
    (void)text;
    sim_require_target(d, SIM_HOPPER);
}

void sim_require_operands(sim_decoder *d, uint32_t least, uint32_t most) {
    if (d->text->operand_count < least)
        sim_refuse(d, "has too few operands");
    if (d->text->operand_count > most)
        sim_refuse(d, "has too many operands");
}

sim_address sim_decode_bracketed(sim_decoder *d, sim_instruction *i, uint32_t index,
                                 ptx_space space) {
    const ptx_operand *text = &d->text->operands[index];
    if (text->kind != PTX_ADDRESS)
        sim_refuse(d, "needs an address in square brackets");
    return sim_decode_address(d, i, text, space);
}

uint64_t sim_decode_number(sim_decoder *d, uint32_t index) {
    const ptx_operand *text = &d->text->operands[index];
    if (text->kind != PTX_INTEGER)
        sim_refuse(d, "needs an integer constant as operand %u", index + 1);
    return text->value;
}

uint32_t sim_count_policies(sim_decoder *d) {
    if (!sim_find_word(d, "L2::cache_hint"))
        return 0;
    sim_require_target(d, SIM_AMPERE);
    return 1;
}

void sim_drop_policy(sim_decoder *d, sim_instruction *i, uint32_t count) {
    if (i->source_count > count + sim_count_policies(d))
        sim_refuse(d, "has too many operands");
    i->source_count = (uint16_t)count;
}
