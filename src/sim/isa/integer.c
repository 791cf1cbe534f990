/* Integer arithmetic. */
#include "sim/isa/form.h"

static bool is_pair(const sim_instruction *i) {
    return i->type == PTX_S16X2 || i->type == PTX_U16X2;
}

static uint64_t by_halves(const sim_instruction *i, const uint64_t *x) {
    sim_instruction half = *i;
    uint64_t result = 0;
    half.type = i->type == PTX_S16X2 ? PTX_S16 : PTX_U16;
    for (int shift = 0; shift < 32; shift += 16) {
        uint64_t each[] = {sim_extend(x[0] >> shift, half.type),
                           sim_extend(x[1] >> shift, half.type)};
        result |= (i->form->lane(&half, each) & 0xFFFF) << shift;
    }
    return result;
}

static uint64_t sum(const sim_instruction *i, uint64_t a, uint64_t b) {
    return sim_has(i, MOD_sat) ? sim_saturate((int64_t)(a + b), PTX_S32) : a + b;
}

static uint64_t add(const sim_instruction *i, const uint64_t *x) {
    return is_pair(i) ? by_halves(i, x) : sum(i, x[0], x[1]);
}

static uint64_t subtract(const sim_instruction *i, const uint64_t *x) {
    return sum(i, x[0], 0 - x[1]);
}

static uint64_t product(const sim_instruction *i, const uint64_t *x) {
    __uint128_t whole = (__uint128_t)sim_widen(x[0], i->type) * sim_widen(x[1], i->type);
    return (uint64_t)(sim_has(i, MOD_hi) ? whole >> sim_bits(i->type) : whole);
}

/* With no addend, x[2] is 0. */
static uint64_t multiply(const sim_instruction *i, const uint64_t *x) {
    return sum(i, product(i, x), x[2]);
}

static uint64_t multiply_24(const sim_instruction *i, const uint64_t *x) {
    int64_t sign = sim_is_signed(i->type) ? 1 << 23 : 0;
    int64_t whole =
        (((int64_t)(x[0] & 0xFFFFFF) ^ sign) - sign) * (((int64_t)(x[1] & 0xFFFFFF) ^ sign) - sign);
    return sum(i, (uint64_t)(sim_has(i, MOD_hi) ? whole >> 16 : whole), x[2]);
}

/* The hardware gives all ones for a divisor of zero. */
static uint64_t divide(const sim_instruction *i, const uint64_t *x) {
    if (x[1] == 0 || !sim_is_signed(i->type))
        return x[1] ? x[0] / x[1] : UINT64_MAX;
    return x[1] == UINT64_MAX ? 0 - x[0] : (uint64_t)((int64_t)x[0] / (int64_t)x[1]);
}

static uint64_t remainder_of(const sim_instruction *i, const uint64_t *x) {
    return x[1] ? x[0] - divide(i, x) * x[1] : UINT64_MAX;
}

static bool is_less(const sim_instruction *i, const uint64_t *x) {
    return sim_widen(x[0], i->type) < sim_widen(x[1], i->type);
}

static uint64_t rectify(const sim_instruction *i, uint64_t x) {
    return sim_has(i, MOD_relu) && (int64_t)x < 0 ? 0 : x;
}

static uint64_t minimum(const sim_instruction *i, const uint64_t *x) {
    return is_pair(i) ? by_halves(i, x) : rectify(i, x[!is_less(i, x)]);
}

static uint64_t maximum(const sim_instruction *i, const uint64_t *x) {
    return is_pair(i) ? by_halves(i, x) : rectify(i, x[is_less(i, x)]);
}

static uint64_t add_distance(const sim_instruction *i, const uint64_t *x) {
    return x[2] + (is_less(i, x) ? x[1] - x[0] : x[0] - x[1]);
}

static uint64_t negate(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return 0 - x[0];
}

static uint64_t magnitude(const sim_instruction *i, const uint64_t *x) {
    return (int64_t)x[0] < 0 ? negate(i, x) : x[0];
}

static uint64_t dot(const sim_instruction *i, const uint64_t *x) {
    bool has_halves = sim_has(i, MOD_lo) || sim_has(i, MOD_hi);
    ptx_type a = (sim_is_signed(i->type) ? PTX_S8 : PTX_U8) + has_halves;
    ptx_type b = sim_is_signed(i->other_type) ? PTX_S8 : PTX_U8;
    uint64_t total = x[2];
    uint64_t bytes = x[1] >> (sim_has(i, MOD_hi) ? 16 : 0);
    for (int k = 0; k < 4 >> has_halves; k++)
        total += sim_extend(x[0] >> k * sim_bits(a), a) * sim_extend(bytes >> 8 * k, b);
    return total;
}

/* add, sub and mad with .cc, and addc, subc and madc. The hardware subtracts by adding the
 * complement, so its flag is the opposite of a borrow; code that mixes the two relies on that. */
static void with_carry(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t results[SIM_LANES] = {0};
    uint64_t kept = UINT64_MAX >> (64 - sim_bits(i->type));
    bool subtracts = i->opcode[0] == 's';
    uint32_t in = i->opcode[3] == 'c' ? w->carry : 0 - (uint32_t)subtracts;
    uint32_t out = 0;
    SIM_EACH_LANE(lane, mask) {
        uint64_t x[3] = {0};
        for (int k = 0; k < i->source_count; k++)
            x[k] = sim_get_lane(w, i->sources[k], lane);
        __uint128_t a = (i->source_count == 3 ? product(i, x) : x[0]) & kept;
        uint64_t b = subtracts ? ~x[1] : x[i->source_count - 1];
        __uint128_t whole = a + (b & kept) + (in >> lane & 1);
        results[lane] = (uint64_t)whole;
        out |= (uint32_t)(whole > kept) << lane;
    }
    if (sim_has(i, MOD_cc))
        w->carry = (w->carry & ~mask) | out;
    sim_put(w, i->results[0], results, mask);
}

#define WORDS "s32 u32 s64 u64"

const sim_form sim_integer_forms[] = {{"add", SIM_INTS " s16x2 u16x2", "", "T=TT", add},
                                      {"sub", SIM_INTS, "", "T=TT", subtract},
                                      {"add", "s32", "(sat)", "T=TT", add},
                                      {"sub", "s32", "(sat)", "T=TT", subtract},
                                      {"mul", SIM_INTS, "(lo hi)", "T=TT", multiply},
                                      {"mul", "s16 u16 s32 u32", "(wide)", "W=TT", multiply},
                                      {"mad", SIM_INTS, "(lo hi)", "T=TTT", multiply},
                                      {"mad", "s32", "(hi) (sat)", "T=TTT", multiply},
                                      {"mad", "s16 u16 s32 u32", "(wide)", "W=TTW", multiply},
                                      {"mul24", "s32 u32", "(lo hi)", "T=TT", multiply_24},
                                      {"mad24", "s32 u32", "(lo hi)", "T=TTT", multiply_24},
                                      {"mad24", "s32", "(hi) (sat)", "T=TTT", multiply_24},
                                      {"div", SIM_INTS, "", "T=TT", divide},
                                      {"rem", SIM_INTS, "", "T=TT", remainder_of},
                                      {"min", SIM_INTS " s16x2 u16x2", "", "T=TT", minimum},
                                      {"max", SIM_INTS " s16x2 u16x2", "", "T=TT", maximum},
                                      {"min", "s32 s16x2", "(relu)", "T=TT", minimum},
                                      {"max", "s32 s16x2", "(relu)", "T=TT", maximum},
                                      {"sad", SIM_INTS, "", "T=TTT", add_distance},
                                      {"neg", "s16 s32 s64", "", "T=T", negate},
                                      {"abs", "s16 s32 s64", "", "T=T", magnitude},
                                      {"dp4a", "s32 u32, s32 u32", "", "U=UUU", dot},
                                      {"dp2a", "s32 u32, s32 u32", "(lo hi)", "U=UUU", dot},
                                      {"add sub", WORDS, "(cc)", "T=TT", .run = with_carry},
                                      {"addc subc", WORDS, "[cc]", "T=TT", .run = with_carry},
                                      {"mad", WORDS, "(lo hi) (cc)", "T=TTT", .run = with_carry},
                                      {"madc", WORDS, "(lo hi) [cc]", "T=TTT", .run = with_carry},
                                      {0}};
