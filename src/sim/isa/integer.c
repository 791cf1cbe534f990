/* Integer arithmetic. The commonest definitions are in integer.h. */
#include "sim/isa/integer.h"

/* sad: c plus the distance between a and b. */
static uint64_t add_distance(const sim_instruction *i, const uint64_t *x) {
    return x[2] + (sim_is_less(x[0], x[1], i->type) ? x[1] - x[0] : x[0] - x[1]);
}

/* dp4a and dp2a: c plus the dot product of a's elements with as many bytes of b. The form's
 * parameter is the number of elements. With .hi, the bytes are b's upper two. */
static uint64_t dot_product(const sim_instruction *i, const uint64_t *x) {
    const int count = i->form->parameter;
    const ptx_type a_type = ptx_type_of(ptx_types[i->type].kind, 4 / count);
    const ptx_type b_type = ptx_type_of(ptx_types[i->other_type].kind, 1);
    const uint64_t b = sim_has(i, MOD_hi) ? x[1] >> 16 : x[1];
    uint64_t total = x[2];
    for (int k = 0; k < count; k++)
        total += sim_extend(x[0] >> k * sim_bits(a_type), a_type) * sim_extend(b >> 8 * k, b_type);
    return total;
}

/* addc, subc and madc take in the carry flag, and the forms with .cc set it.
 *
 * The hardware subtracts by adding the complement and a carry, so its flag is the opposite of a
 * borrow. Code that mixes additions and subtractions in one chain relies on that. */
static void add_with_carry(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const uint64_t type_mask = sim_ones(sim_bits(i->type));
    const bool subtracts = i->op == OP_SUB || i->op == OP_SUBC;
    const bool multiplies = i->op == OP_MAD || i->op == OP_MADC;
    uint32_t carry_in = subtracts ? SIM_ALL_LANES : 0;
    if (i->op == OP_ADDC || i->op == OP_SUBC || i->op == OP_MADC)
        carry_in = w->carry;

    uint64_t results[SIM_LANES] = {0};
    uint32_t carry_out = 0;
    SIM_EACH_LANE(lane, mask) {
        uint64_t x[3] = {0};
        for (int k = 0; k < i->source_count; k++)
            x[k] = sim_get_lane(w, i->sources[k], lane);
        const uint64_t a = multiplies ? sim_integer_product(i, x) : x[0];
        uint64_t b = multiplies ? x[2] : x[1];
        if (subtracts)
            b = ~b;
        const __uint128_t sum =
            (__uint128_t)(a & type_mask) + (b & type_mask) + (carry_in >> lane & 1);
        results[lane] = (uint64_t)sum;
        if (sum > type_mask)
            carry_out |= 1U << lane;
    }
    if (sim_has(i, MOD_cc))
        w->carry = (w->carry & ~mask) | carry_out;
    sim_put(w, i->results[0], results, mask);
}

#define WITH_PAIRS SIM_INTS " s16x2 u16x2"
#define NARROW "s16 u16 s32 u32"
#define WORDS "s32 u32 s64 u64"

const sim_form sim_integer_forms[] = {
    SIM_FORM(OP_ADD, "add", WITH_PAIRS, "", "T = T T", .element = sim_add),
    SIM_FORM(OP_SUB, "sub", SIM_INTS, "", "T = T T", .lane = sim_subtract),
    SIM_FORM(OP_ADD, "add", "s32", "(sat)", "T = T T", .lane = sim_add),
    SIM_FORM(OP_SUB, "sub", "s32", "(sat)", "T = T T", .lane = sim_subtract),
    SIM_FORM(OP_MUL, "mul", SIM_INTS, "(lo hi)", "T = T T", .lane = sim_multiply_add),
    SIM_FORM(OP_MUL, "mul", NARROW, "(wide)", "wide = T T", .lane = sim_multiply_add),
    SIM_FORM(OP_MAD, "mad", SIM_INTS, "(lo hi)", "T = T T T", .lane = sim_multiply_add),
    SIM_FORM(OP_MAD, "mad", "s32", "(hi) (sat)", "T = T T T", .lane = sim_multiply_add),
    SIM_FORM(OP_MAD, "mad", NARROW, "(wide)", "wide = T T wide", .lane = sim_multiply_add),
    SIM_FORM(OP_MUL24, "mul24", "s32 u32", "(lo hi)", "T = T T", .lane = sim_multiply_24),
    SIM_FORM(OP_OTHER, "mad24", "s32 u32", "(lo hi)", "T = T T T", .lane = sim_multiply_24),
    SIM_FORM(OP_OTHER, "mad24", "s32", "(hi) (sat)", "T = T T T", .lane = sim_multiply_24),
    SIM_FORM(OP_DIV, "div", SIM_INTS, "", "T = T T", .lane = sim_divide),
    SIM_FORM(OP_REM, "rem", SIM_INTS, "", "T = T T", .lane = sim_remainder),
    SIM_FORM(OP_MIN, "min", WITH_PAIRS, "", "T = T T", .element = sim_minimum),
    SIM_FORM(OP_MAX, "max", WITH_PAIRS, "", "T = T T", .element = sim_maximum),
    SIM_FORM(OP_MIN, "min", "s32 s16x2", "(relu)", "T = T T", .element = sim_minimum),
    SIM_FORM(OP_MAX, "max", "s32 s16x2", "(relu)", "T = T T", .element = sim_maximum),
    SIM_FORM(OP_OTHER, "sad", SIM_INTS, "", "T = T T T", .lane = add_distance),
    SIM_FORM(OP_NEG, "neg", "s16 s32 s64", "", "T = T", .lane = sim_negate),
    SIM_FORM(OP_ABS, "abs", "s16 s32 s64", "", "T = T", .lane = sim_magnitude),
    SIM_FORM(OP_OTHER, "dp4a", "s32 u32, s32 u32", "", "u32 = u32 u32 u32", .lane = dot_product,
             .parameter = 4),
    SIM_FORM(OP_OTHER, "dp2a", "s32 u32, s32 u32", "(lo hi)", "u32 = u32 u32 u32",
             .lane = dot_product, .parameter = 2),
    SIM_FORM(OP_ADD, "add", WORDS, "(cc)", "T = T T", .run = add_with_carry),
    SIM_FORM(OP_SUB, "sub", WORDS, "(cc)", "T = T T", .run = add_with_carry),
    SIM_FORM(OP_ADDC, "addc", WORDS, "[cc]", "T = T T", .run = add_with_carry),
    SIM_FORM(OP_SUBC, "subc", WORDS, "[cc]", "T = T T", .run = add_with_carry),
    SIM_FORM(OP_MAD, "mad", WORDS, "(lo hi) (cc)", "T = T T T", .run = add_with_carry),
    SIM_FORM(OP_MADC, "madc", WORDS, "(lo hi) [cc]", "T = T T T", .run = add_with_carry),
    {0}};
