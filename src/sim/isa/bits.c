/* Logic, shifts and bit fields. */
#include "sim/isa/form.h"

static uint64_t ones(uint64_t count) {
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

static uint64_t logic(const sim_instruction *i, const uint64_t *x) {
    switch (i->opcode[0]) {
    case 'a': return x[0] & x[1];
    case 'o': return x[0] | x[1];
    case 'x': return x[0] ^ x[1];
    case 'n': return ~x[0];
    default: return !x[0];
    }
}

static uint64_t look_up(const sim_instruction *i, const uint64_t *x) {
    uint64_t result = 0;
    (void)i;
    for (int row = 0; row < 8; row++)
        if (x[3] >> row & 1)
            result |=
                (row & 4 ? x[0] : ~x[0]) & (row & 2 ? x[1] : ~x[1]) & (row & 1 ? x[2] : ~x[2]);
    return result;
}

static uint64_t shift_left(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[1] < 64 ? x[0] << x[1] : 0;
}

static uint64_t shift_right(const sim_instruction *i, const uint64_t *x) {
    return (uint64_t)(sim_widen(x[0], i->type) >> (x[1] < 64 ? x[1] : 64));
}

/* A count of up to 32, as .clamp or .wrap has it. */
static uint64_t limited(const sim_instruction *i, uint64_t count) {
    return sim_has(i, MOD_clamp) && count > 31 ? 32 : count & 31;
}

static uint64_t funnel(const sim_instruction *i, const uint64_t *x) {
    uint64_t both = x[1] << 32 | x[0];
    uint64_t count = limited(i, x[2]);
    return sim_has(i, MOD_l) ? both << count >> 32 : both >> count;
}

static uint64_t make_mask(const sim_instruction *i, const uint64_t *x) {
    return ones(limited(i, x[1])) << limited(i, x[0]);
}

/* The low `count` bits, with copies of the highest of them above if the type is signed. */
static uint64_t field(const sim_instruction *i, uint64_t x, uint64_t count) {
    bool is_negative = sim_is_signed(i->type) && count && x >> (count < 64 ? count - 1 : 63) & 1;
    return is_negative ? x | ~ones(count) : x & ones(count);
}

static uint64_t extend(const sim_instruction *i, const uint64_t *x) {
    return field(i, x[0], limited(i, x[1]));
}

/* The hardware reads all of a 64-bit field's position and length, and a byte of a 32-bit one's. */
static uint64_t field_count(const sim_instruction *i, uint64_t count) {
    return sim_bits(i->type) == 32 ? count & 0xFF : count;
}

static uint64_t extract(const sim_instruction *i, const uint64_t *x) {
    uint64_t moved = shift_right(i, (uint64_t[]){x[0], field_count(i, x[1])});
    return field(i, moved, field_count(i, x[2]));
}

static uint64_t insert(const sim_instruction *i, const uint64_t *x) {
    uint64_t at = field_count(i, x[2]);
    uint64_t mask = ones(field_count(i, x[3]));
    return at < 64 ? (x[1] & ~(mask << at)) | (x[0] & mask) << at : x[1];
}

static uint64_t count_ones(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return (uint64_t)__builtin_popcountll(x[0]);
}

static uint64_t leading_zeros(const sim_instruction *i, const uint64_t *x) {
    return (x[0] ? (uint64_t)__builtin_clzll(x[0]) : 64) - 64 + (uint64_t)sim_bits(i->type);
}

static uint64_t find_highest(const sim_instruction *i, const uint64_t *x) {
    uint64_t bits = sim_is_signed(i->type) && (int64_t)x[0] < 0 ? ~x[0] : x[0];
    if (!bits)
        return UINT32_MAX;
    return sim_has(i, MOD_shiftamt) ? leading_zeros(i, &bits) : 63U - __builtin_clzll(bits);
}

static uint64_t find_nth(const sim_instruction *i, const uint64_t *x) {
    int64_t offset = (int32_t)x[2];
    int64_t left = offset < 0 ? -offset : offset;
    (void)i;
    if (!offset)
        return x[1] < 32 && x[0] >> x[1] & 1 ? x[1] : UINT32_MAX;
    for (uint64_t at = x[1]; at < 32; at += offset < 0 ? UINT64_MAX : 1)
        if (x[0] >> at & 1 && --left == 0)
            return at;
    return UINT32_MAX;
}

static uint64_t reverse(const sim_instruction *i, const uint64_t *x) {
    uint64_t r = __builtin_bswap64(x[0]);
    r = (r & 0x0F0F0F0F0F0F0F0F) << 4 | (r >> 4 & 0x0F0F0F0F0F0F0F0F);
    r = (r & 0x3333333333333333) << 2 | (r >> 2 & 0x3333333333333333);
    r = (r & 0x5555555555555555) << 1 | (r >> 1 & 0x5555555555555555);
    return r >> (64 - sim_bits(i->type));
}

static uint64_t permute(const sim_instruction *i, const uint64_t *x) {
    static const uint16_t modes[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
    uint64_t both = x[1] << 32 | x[0];
    uint64_t selector = x[2];
    uint64_t result = 0;
    for (size_t k = 0; k < GS_LENGTH(modes); k++)
        selector = sim_has(i, MOD_f4e + k) ? modes[k][x[2] & 3] : selector;
    for (int k = 0; k < 4; k++, selector >>= 4) {
        uint64_t byte = both >> 8 * (selector & 7) & 0xFF;
        result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * k;
    }
    return result;
}

const sim_form sim_bit_forms[] = {{"and or xor", "pred " SIM_BITS, "", "T=TT", logic},
                                  {"not", "pred " SIM_BITS, "", "T=T", logic},
                                  {"cnot", SIM_BITS, "", "T=T", logic},
                                  {"lop3", "b32", "", "T=TTTU", look_up},
                                  {"shl", SIM_BITS, "", "T=TU", shift_left},
                                  {"shr", SIM_BITS " " SIM_INTS, "", "T=TU", shift_right},
                                  {"shf", "b32", "(l r) (clamp wrap)", "T=TTU", funnel},
                                  {"bmsk", "b32", "(clamp wrap)", "T=UU", make_mask},
                                  {"szext", "s32 u32", "(clamp wrap)", "T=TU", extend},
                                  {"bfe", "s32 u32 s64 u64", "", "T=TUU", extract},
                                  {"bfi", "b32 b64", "", "T=TTUU", insert},
                                  {"popc", "b32 b64", "", "U=T", count_ones},
                                  {"clz", "b32 b64", "", "U=T", leading_zeros},
                                  {"bfind", "s32 u32 s64 u64", "[shiftamt]", "U=T", find_highest},
                                  {"fns", "b32", "", "T=TUU", find_nth},
                                  {"brev", "b32 b64", "", "T=T", reverse},
                                  {"prmt", "b32", "[f4e b4e rc8 ecl ecr rc16]", "T=TTT", permute},
                                  {0}};
