/* Comparisons and selections. The commonest definitions are in compare.h. */
#include "sim/isa/compare.h"

/* Joins a comparison's answer with the predicate c. If the instruction names no way to do so, it
 * has no c either, and an exclusive or with 0 changes nothing. */
static uint64_t join(const sim_instruction *i, bool answer, bool c) {
    if (sim_has(i, MOD_and))
        return answer && c;
    if (sim_has(i, MOD_or))
        return answer || c;
    return answer != c;
}

/* setp. Bit 0 is the answer, and bit 1 is its opposite. For packed pairs, they are the answers for
 * the lower and the upper halves. */
static uint64_t set_predicates(const sim_instruction *i, const uint64_t *x) {
    const ptx_type type = i->sources[0].type;
    const ptx_type half = sim_half_of(type);
    bool first;
    bool second;
    if (half == type) {
        first = sim_holds(i, x[0], x[1], type);
        second = !first;
    } else {
        first = sim_holds(i, x[0] & 0xFFFF, x[1] & 0xFFFF, half);
        second = sim_holds(i, x[0] >> 16, x[1] >> 16, half);
    }
    return join(i, first, x[2]) | join(i, second, x[2]) << 1;
}

/* set gives the answer as a value: 0 for false, and 1.0 or all ones for true. */
static uint64_t set_value(const sim_instruction *i, const uint64_t *x) {
    const uint64_t answers = set_predicates(i, x);
    const uint64_t truth = sim_is_real(i->type) ? sim_one(sim_half_of(i->type)) : UINT32_MAX;
    if (sim_half_of(i->other_type) == i->other_type)
        return answers & 1 ? truth : 0;
    const uint64_t lower = answers & 1 ? truth & 0xFFFF : 0;
    const uint64_t upper = answers & 2 ? truth & 0xFFFF : 0;
    return upper << 16 | lower;
}

/* slct: a if c is at least 0, and otherwise b. */
static uint64_t select_by_sign(const sim_instruction *i, const uint64_t *x) {
    if (i->other_type == PTX_S32)
        return (int64_t)x[2] >= 0 ? x[0] : x[1];
    return sim_source_value(i, x[2], PTX_F32) >= 0 ? x[0] : x[1];
}

#define ANY SIM_BITS " " SIM_INTS " f32 f64"
#define TESTS "(eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan) [and or xor] [ftz]"

const sim_form sim_compare_forms[] = {
    SIM_FORM(OP_SETP, "setp", ANY " " SIM_HALVES, TESTS, "pred|pred = T T [pred]",
             .lane = set_predicates),
    SIM_FORM(OP_OTHER, "set", "u16 s16 u32 s32 f32 " SIM_HALVES ", " ANY " " SIM_HALVES, TESTS,
             "T = T2 T2 [pred]", .lane = set_value),
    SIM_FORM(OP_SELP, "selp", ANY, "", "T = T T pred", .lane = sim_select),
    SIM_FORM(OP_OTHER, "slct", ANY ", s32 f32", "[ftz]", "T = T T T2", .lane = select_by_sign),
    {0}};
