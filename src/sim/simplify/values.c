/* Following values through registers: copies, numbers, and addresses in the frame.
 *
 * A copy has the same undefined bytes as its original, and a number has none. So the checker sees
 * the same values in whatever is left. */
#include "sim/isa/form.h"
#include "sim/simplify/simplify.h"

enum { MAX_DISTANCE = 64 }; /* between a result and its copy, for sim_write_in_place */

/* ---- Counting reads and writes ---- */

static void count_writes(sim_simplifier *s) {
    const sim_decoder *d = s->d;
    for (uint32_t index = 0; index < d->count; index++) {
        const sim_instruction *i = &d->list[index];
        for (int k = 0; k < i->result_count; k++) {
            sim_facts *facts = &s->facts[i->results[k].offset];
            facts->writes++;
            facts->writer = index;
            facts->is_settled = facts->writes == 1 && !i->guard.width;
        }
    }
}

static void count_reads(sim_simplifier *s) {
    for (uint32_t index = 0; index < s->d->count; index++) {
        SIM_EACH_INPUT(input, &s->d->list[index]) {
            if (!sim_is_register(*input))
                continue;
            sim_facts *facts = &s->facts[input->offset];
            facts->reads++;
            facts->is_settled = facts->is_settled && sim_dominates(s, facts->writer, index);
        }
    }
}

void sim_remove(sim_simplifier *s, sim_instruction *i) {
    SIM_EACH_INPUT(input, i) {
        if (sim_is_register(*input))
            s->facts[input->offset].reads--;
    }
    sim_make_gap(i);
}

/* ---- What an instruction's result is ---- */

/* Whether all that the instruction does is to work out its results from its sources. */
static bool only_computes(const sim_instruction *i) {
    if (i->op == OP_READ_SPECIAL)
        return !sim_is_clock(i->special);
    if (i->op == OP_LD)
        return !i->sources[0].width && i->order == SIM_WEAK;
    const sim_category category = sim_traits_of(i)->category;
    if (category != SIM_AS_ARITHMETIC && category != SIM_AS_CONVERSION && category != SIM_AS_MOVE)
        return false;
    return (i->form->lane || i->form->element) && !sim_has(i, MOD_cc);
}

/* A number is extended by the operand's type, as a definition expects. */
static sim_facts facts_of(const sim_simplifier *s, sim_operand operand) {
    sim_facts facts = {.knowledge = SIM_IS_NUMBER};
    if (sim_is_register(operand))
        facts = s->facts[operand.offset];
    else
        facts.number = sim_constant_value(s->d, operand);
    if (facts.knowledge == SIM_IS_NUMBER && operand.type == PTX_PRED)
        facts.number = (facts.number & 1) != operand.is_negated;
    else if (facts.knowledge == SIM_IS_NUMBER)
        facts.number = sim_extend(facts.number, operand.type);
    return facts;
}

static bool is_plain_copy(const sim_instruction *i) {
    if (i->op != OP_MOV || i->result_count != 1 || i->source_count != 1)
        return false;
    const uint8_t width = sim_width_of(i->type);
    return i->results[0].width == width && i->sources[0].width == width;
}

static bool is_wide_integer(sim_operand operand) {
    return ptx_types[operand.type].size == sizeof(uint64_t) && !sim_is_real(operand.type);
}

/* Floating-point results are left to the handlers, which know the rounding. */
static bool fold(const sim_simplifier *s, const sim_instruction *i, uint64_t *result) {
    uint64_t x[SIM_FIRST_SOURCES] = {0};
    sim_lane *definition = i->form->lane ? i->form->lane : i->form->element;
    const bool is_move = sim_traits_of(i)->category == SIM_AS_MOVE;
    if (i->run || i->source_count > SIM_FIRST_SOURCES || sim_half_of(i->type) != i->type ||
        (!is_move && sim_is_real(i->results[0].type)))
        return false;
    for (int k = 0; k < i->source_count; k++) {
        const sim_facts source = facts_of(s, i->sources[k]);
        if (source.knowledge != SIM_IS_NUMBER || (!is_move && sim_is_real(i->sources[k].type)))
            return false;
        x[k] = source.number;
    }
    const ptx_type type = i->results[0].type;
    *result = type == PTX_PRED ? definition(i, x) & 1 : sim_extend(definition(i, x), type);
    return true;
}

/* For an instruction whose first source is an address in the frame. */
static void follow_address(const sim_simplifier *s, const sim_instruction *i, sim_facts *result) {
    const uint64_t address = facts_of(s, i->sources[0]).number;
    if (is_plain_copy(i)) {
        result->knowledge = SIM_IS_IN_FRAME;
        result->number = address;
        return;
    }
    if (i->source_count != 2 || facts_of(s, i->sources[1]).knowledge != SIM_IS_NUMBER)
        return;
    const uint64_t number = facts_of(s, i->sources[1]).number;
    const bool accepts_less = i->comparison & SIM_LESS;
    const bool accepts_greater = i->comparison & SIM_GREATER;
    if (i->op == OP_ADD || i->op == OP_CVTA) {
        result->knowledge = SIM_IS_IN_FRAME;
        result->number = address + number;
    } else if (i->op == OP_SETP && !number && accepts_less == accepts_greater &&
               sim_window_of(address) == SIM_LOCAL_WINDOW) {
        result->knowledge = SIM_IS_NUMBER; /* it is not a null pointer */
        result->number = accepts_greater;
    }
}

static void learn(sim_simplifier *s, const sim_instruction *i) {
    if (i->result_count != 1 || i->op == OP_LD || !only_computes(i))
        return;
    sim_facts *result = &s->facts[i->results[0].offset];
    if (!result->is_settled)
        return;
    if (i->op == OP_READ_SPECIAL) {
        if (i->special == SIM_FRAME_START && is_wide_integer(i->results[0])) {
            result->knowledge = SIM_IS_IN_FRAME;
            result->number = i->offset;
        }
    } else if (fold(s, i, &result->number)) {
        result->knowledge = SIM_IS_NUMBER;
    } else if (i->source_count && is_wide_integer(i->sources[0]) &&
               facts_of(s, i->sources[0]).knowledge == SIM_IS_IN_FRAME) {
        follow_address(s, i, result);
    }
    const bool copies = is_plain_copy(i) || (i->op == OP_NOT && i->type == PTX_PRED);
    if (copies && sim_is_register(i->sources[0])) {
        result->original = i->sources[0];
        result->original.is_negated ^= i->op == OP_NOT;
    }
}

/* ---- Using what is known ---- */

/* Only a guard and the source of a `not` take a negation that they did not have. */
static void look_through_copies(sim_simplifier *s, uint32_t index, sim_operand *input) {
    const sim_instruction *i = &s->d->list[index];
    while (s->facts[input->offset].original.width) {
        sim_facts *copy = &s->facts[input->offset];
        sim_facts *original = &s->facts[copy->original.offset];
        if (copy->original.is_negated && input != &i->guard && i->op != OP_NOT)
            return;
        if (!original->is_settled && !sim_is_kept(s, copy->original.offset, copy->writer, index))
            return;
        copy->reads--;
        original->reads++;
        input->offset = copy->original.offset;
        input->is_negated ^= copy->original.is_negated;
    }
}

static void put_in_number(sim_simplifier *s, sim_operand *input) {
    sim_facts *facts = &s->facts[input->offset];
    facts->reads--;
    input->offset = sim_constant(s->d, facts->number, sim_type_of_row(input->width)).offset;
    input->bank = SIM_CONSTANTS;
}

static void drop_known_guard(sim_simplifier *s, sim_instruction *i) {
    if (!i->guard.width || sim_is_register(i->guard))
        return;
    if (facts_of(s, i->guard).number)
        i->guard = (sim_operand){0};
    else
        sim_remove(s, i);
}

/* The layout puts a write before all that it dominates. */
void sim_follow_values(sim_simplifier *s) {
    sim_decoder *d = s->d;
    memset(s->facts, 0, d->register_count * sizeof *s->facts);
    count_writes(s);
    count_reads(s);
    for (uint32_t index = 0; index < d->count; index++) {
        sim_instruction *i = &d->list[index];
        SIM_EACH_INPUT(input, i) {
            if (sim_is_register(*input))
                look_through_copies(s, index, input);
            if (sim_is_register(*input) && s->facts[input->offset].knowledge == SIM_IS_NUMBER)
                put_in_number(s, input);
        }
        drop_known_guard(s, i);
        learn(s, i);
    }
}

/* The checker tells from this load whether the caller drops the result, as of an atomic. */
static bool loads_result_of_call(const sim_simplifier *s, const sim_instruction *i) {
    return i->op == OP_LD && i > s->d->list && i[-1].flow == SIM_CALL && i[-1].call->result_count;
}

bool sim_is_unwanted(const sim_simplifier *s, const sim_instruction *i) {
    for (int k = 0; k < i->result_count; k++)
        if (s->facts[i->results[k].offset].reads)
            return false;
    return i->result_count && !loads_result_of_call(s, i);
}

/* The checker reports arithmetic on an undefined value even if nothing uses the result. */
static bool may_have_finding(const sim_simplifier *s, const sim_instruction *i) {
    const sim_facts *result = &s->facts[i->results[0].offset];
    const bool only_moves = i->op == OP_MOV || i->op == OP_LD || i->op == OP_CVTA ||
                            i->op == OP_READ_SPECIAL || sim_has(i, MOD_IMPLIED);
    return !only_moves && !result->knowledge && !result->original.width;
}

void sim_remove_unread(sim_simplifier *s) {
    for (uint32_t index = s->d->count; index > 0; index--) {
        sim_instruction *i = &s->d->list[index - 1];
        if (sim_is_unwanted(s, i) && !i->guard.width && only_computes(i) && !may_have_finding(s, i))
            sim_remove(s, i);
    }
}

static bool names(sim_instruction *i, uint32_t number) {
    SIM_EACH_INPUT(input, i) {
        if (sim_is_register(*input) && input->offset == number)
            return true;
    }
    for (int k = 0; k < i->result_count; k++)
        if (i->results[k].offset == number)
            return true;
    return false;
}

static void try_in_place(sim_simplifier *s, uint32_t index) {
    sim_instruction *list = s->d->list;
    const uint32_t destination = list[index].results[0].offset;
    const sim_facts *source = &s->facts[list[index].sources[0].offset];
    if (!source->is_settled || source->reads != 1 ||
        s->node_of[source->writer] != s->node_of[index] || index - source->writer > MAX_DISTANCE)
        return;
    sim_instruction *writer = &list[source->writer];
    if (writer->result_count != 1 || !only_computes(writer))
        return;
    for (sim_instruction *between = writer + 1; between < &list[index]; between++)
        if (names(between, destination))
            return;
    writer->results[0].offset = destination;
    s->facts[destination].writer = source->writer;
    sim_remove(s, &list[index]);
}

void sim_write_in_place(sim_simplifier *s) {
    for (uint32_t index = 0; index < s->d->count; index++) {
        const sim_instruction *i = &s->d->list[index];
        if (is_plain_copy(i) && !i->guard.width && sim_is_register(i->sources[0]) &&
            !i->sources[0].is_negated)
            try_in_place(s, index);
    }
}
