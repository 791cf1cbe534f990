/* Comparisons and selections. */
#include "sim/isa/real.h"

static bool holds(const sim_instruction *i, uint64_t a, uint64_t b, ptx_type type) {
    int outcome;
    if (ptx_types[type].kind == 'f') {
        double x = sim_input(i, a, type);
        double y = sim_input(i, b, type);
        outcome = x < y ? SIM_LESS : x > y ? SIM_GREATER : x == y ? SIM_EQUAL : SIM_UNORDERED;
    } else {
        outcome = a == b                                    ? SIM_EQUAL
                  : sim_widen(a, type) < sim_widen(b, type) ? SIM_LESS
                                                            : SIM_GREATER;
    }
    return i->comparison & outcome;
}

static uint64_t combine(const sim_instruction *i, bool a, bool b) {
    return sim_has(i, MOD_and) ? a & b : sim_has(i, MOD_or) ? a | b : a ^ b;
}

/* Bit 0 is the answer. Bit 1 is the answer for the upper halves of a pair, or else the opposite. */
static uint64_t answers(const sim_instruction *i, const uint64_t *x) {
    ptx_type type = i->sources[0].type;
    ptx_type half = sim_half_of(type);
    uint64_t kept = half == type ? UINT64_MAX : 0xFFFF;
    bool first = holds(i, x[0] & kept, x[1] & kept, half);
    bool second = half == type ? !first : holds(i, x[0] >> 16, x[1] >> 16, half);
    return combine(i, first, x[2]) | combine(i, second, x[2]) << 1;
}

static uint64_t set(const sim_instruction *i, const uint64_t *x) {
    uint64_t bits = answers(i, x);
    uint64_t yes =
        ptx_types[i->type].kind == 'f' ? sim_round(1, sim_half_of(i->type), 0) : UINT32_MAX;
    if (sim_half_of(i->other_type) == i->other_type)
        return (bits & 1) * yes;
    return ((bits & 1) | (bits & 2) << 15) * (yes & 0xFFFF);
}

static uint64_t select_by_predicate(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[!x[2]];
}

static uint64_t select_by_sign(const sim_instruction *i, const uint64_t *x) {
    return x[i->other_type == PTX_S32 ? (int64_t)x[2] < 0 : !(sim_input(i, x[2], PTX_F32) >= 0)];
}

#define ANY SIM_BITS " " SIM_INTS " f32 f64"
#define TESTS "(eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan) [and or xor] [ftz]"

const sim_form sim_compare_forms[] = {
    {"setp", ANY " " SIM_HALVES, TESTS, "P|=TT?P", answers},
    {"set", "u16 s16 u32 s32 f32 " SIM_HALVES ", " ANY " " SIM_HALVES, TESTS, "T=SS?P", set},
    {"selp", ANY, "", "T=TTP", select_by_predicate},
    {"slct", ANY ", s32 f32", "[ftz]", "T=TTS", select_by_sign},
    {0}};
