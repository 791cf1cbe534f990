/* The places that hold a warp's values: the registers of its frames, and its local memory. */
#include "analysis/checks/wgmma_registers.h"

#include <stdlib.h>

enum { WORD = 4, SHORTEST_ROW = WORD * SIM_LANES };

static chk_place *place_at(chk_checker *c, chk_places *places, size_t index) {
    if (index >= places->count) {
        const size_t count = 2 * (index + 1);
        places->all = ana_need(&c->heap, realloc(places->all, count * sizeof *places->all));
        memset(places->all + places->count, 0, (count - places->count) * sizeof *places->all);
        places->count = count;
    }
    return &places->all[index];
}

static void clear(chk_places *places, size_t first, size_t count) {
    for (size_t k = first; k < places->count && k < first + count; k++)
        places->all[k] = (chk_place){0};
}

static chk_places *registers_at(chk_checker *c, chk_warp_values *values, uint32_t depth) {
    while (values->depth_count <= depth) {
        values->registers =
            ana_grow(&c->heap, values->registers, values->depth_count, sizeof *values->registers);
        values->registers[values->depth_count++] = (chk_places){0};
    }
    return &values->registers[depth];
}

chk_place *chk_local_place(chk_checker *c, chk_warp_values *values, uint32_t word) {
    return place_at(c, &values->local, word);
}

chk_place *chk_register_place(chk_checker *c, chk_warp_values *values, const sim_warp *w,
                              sim_operand operand) {
    return place_at(c, registers_at(c, values, w->frame->depth), operand.offset / SHORTEST_ROW);
}

/* Gives a variable of one frame the values that a variable of another has. */
static void pass(chk_checker *c, chk_warp_values *values, const sim_frame *to_frame,
                 const sim_variable *to, const sim_frame *from_frame, const sim_variable *from) {
    const uint32_t target = to_frame->local_base + to->address;
    const uint32_t source = from_frame->local_base + from->address;
    for (uint32_t at = 0; at < to->size && at < from->size; at += WORD) {
        const chk_place given = *chk_local_place(c, values, (source + at) / WORD);
        *chk_local_place(c, values, (target + at) / WORD) = given;
    }
}

void chk_values_enter(chk_checker *c, chk_warp_values *values, const sim_frame *frame) {
    const sim_code *code = frame->code;
    const sim_call *call = frame->call->call;
    const sim_variable *parameters = code->variables + code->result_count;
    clear(registers_at(c, values, frame->depth), 0, code->register_bytes / SHORTEST_ROW + 1);
    clear(&values->local, frame->local_base / WORD, (code->local_bytes + WORD - 1) / WORD);
    for (uint32_t k = 0; k < code->parameter_count && k < call->argument_count; k++)
        pass(c, values, frame, &parameters[k], frame->parent, &call->arguments[k]);
}

/* A result's home may be in the frame, and so is forgotten. */
void chk_values_leave(chk_checker *c, chk_warp_values *values, const sim_frame *frame) {
    const sim_call *call = frame->call->call;
    for (uint32_t k = 0; k < call->result_count && k < frame->code->result_count; k++) {
        const sim_variable *result = &frame->code->variables[k];
        for (uint32_t at = 0; at < result->size; at += WORD) {
            const uint32_t word = (frame->local_base + result->address + at) / WORD;
            chk_value *value = &chk_local_place(c, values, word)->value;
            value->home = value->home > frame->local_base / WORD ? 0 : value->home;
        }
        pass(c, values, frame->parent, &call->results[k], frame, result);
    }
}

void chk_values_free(chk_warp_values *values) {
    for (uint32_t depth = 0; depth < values->depth_count; depth++)
        free(values->registers[depth].all);
    free(values->registers);
    free(values->local.all);
}
