/* Logic, shifts and bit fields. The commonest definitions are in bits.h. */
#include "sim/isa/bits.h"

/* cnot: C's `!`. */
static uint64_t logical_not(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[0] == 0;
}

/* lop3: any function of three bits, whose truth table is the fourth source. */
static uint64_t look_up(const sim_instruction *i, const uint64_t *x) {
    uint64_t result = 0;
    (void)i;
    for (int row = 0; row < 8; row++) {
        const uint64_t a = row & 4 ? x[0] : ~x[0];
        const uint64_t b = row & 2 ? x[1] : ~x[1];
        const uint64_t c = row & 1 ? x[2] : ~x[2];
        if (x[3] >> row & 1)
            result |= a & b & c;
    }
    return result;
}

/* bmsk: b ones, starting at bit a. */
static uint64_t make_mask(const sim_instruction *i, const uint64_t *x) {
    return sim_ones(sim_limit_count(i, (uint32_t)x[1])) << sim_limit_count(i, (uint32_t)x[0]);
}

/* The low `count` bits, with copies of the highest of them above if the type is signed. */
static uint64_t low_field(const sim_instruction *i, uint64_t x, uint64_t count) {
    const bool is_negative =
        sim_is_signed(i->type) && count && x >> (count < 64 ? count - 1 : 63) & 1;
    return is_negative ? x | ~sim_ones(count) : x & sim_ones(count);
}

/* szext: a, extended from its low b bits. */
static uint64_t extend_field(const sim_instruction *i, const uint64_t *x) {
    return low_field(i, x[0], sim_limit_count(i, (uint32_t)x[1]));
}

/* The hardware reads all of a 64-bit field's position and length, but only the low byte of a 32-bit
 * field's. */
static uint64_t field_count(const sim_instruction *i, uint64_t count) {
    return sim_bits(i->type) == 32 ? count & 0xFF : count;
}

/* bfe: the c bits of a that start at bit b. */
static uint64_t extract_field(const sim_instruction *i, const uint64_t *x) {
    const uint64_t moved = sim_shift_right(i, (uint64_t[]){x[0], field_count(i, x[1])});
    return low_field(i, moved, field_count(i, x[2]));
}

/* bfi: the second source, with the low bits of the first put in. The others say where and how
 * many. */
static uint64_t insert_field(const sim_instruction *i, const uint64_t *x) {
    const uint64_t position = field_count(i, x[2]);
    const uint64_t field = sim_ones(field_count(i, x[3]));
    if (position >= 64)
        return x[1];
    return (x[1] & ~(field << position)) | (x[0] & field) << position;
}

/* bfind: the position of the highest bit that is not a copy of the sign, or all ones if there is
 * none. With .shiftamt, it is counted from the top. */
static uint64_t find_highest(const sim_instruction *i, const uint64_t *x) {
    const uint64_t bits = sim_is_signed(i->type) && (int64_t)x[0] < 0 ? ~x[0] : x[0];
    if (!bits)
        return UINT32_MAX;
    return sim_has(i, MOD_shiftamt) ? sim_leading_zeros(i, &bits) : 63U - __builtin_clzll(bits);
}

/* fns: the position of the c-th set bit of a, counting from bit b, and downwards if c is negative.
 * It is all ones if there is none. */
static uint64_t find_nth(const sim_instruction *i, const uint64_t *x) {
    const int64_t nth = (int32_t)x[2];
    (void)i;
    if (nth == 0)
        return x[1] < 32 && x[0] >> x[1] & 1 ? x[1] : UINT32_MAX;
    const int64_t step = nth < 0 ? -1 : 1;
    int64_t found = 0;
    for (int64_t position = (int64_t)x[1]; position >= 0 && position < 32; position += step) {
        if (x[0] >> position & 1)
            found += step;
        if (found == nth)
            return (uint64_t)position;
    }
    return UINT32_MAX;
}

/* brev reverses the bytes, and then the nibbles, pairs and bits within them. */
static uint64_t reverse_bits(const sim_instruction *i, const uint64_t *x) {
    uint64_t r = __builtin_bswap64(x[0]);
    r = (r & 0x0F0F0F0F0F0F0F0F) << 4 | (r >> 4 & 0x0F0F0F0F0F0F0F0F);
    r = (r & 0x3333333333333333) << 2 | (r >> 2 & 0x3333333333333333);
    r = (r & 0x5555555555555555) << 1 | (r >> 1 & 0x5555555555555555);
    return r >> (64 - sim_bits(i->type));
}

/* With a mode, the low two bits of prmt's third source pick one of four fixed selectors. */
static uint64_t permute_by_mode(const sim_instruction *i, const uint64_t *x) {
    static const struct {
        sim_modifier mode;
        uint16_t selectors[4];
    } modes[] = {{.mode = MOD_f4e, .selectors = {0x3210, 0x4321, 0x5432, 0x6543}},
                 {.mode = MOD_b4e, .selectors = {0x5670, 0x6701, 0x7012, 0x0123}},
                 {.mode = MOD_rc8, .selectors = {0x0000, 0x1111, 0x2222, 0x3333}},
                 {.mode = MOD_ecl, .selectors = {0x3210, 0x3211, 0x3222, 0x3333}},
                 {.mode = MOD_ecr, .selectors = {0x0000, 0x1110, 0x2210, 0x3210}},
                 {.mode = MOD_rc16, .selectors = {0x1010, 0x3232, 0x1010, 0x3232}}};
    uint64_t selector = 0;
    for (size_t k = 0; k < GS_LENGTH(modes); k++)
        if (sim_has(i, modes[k].mode))
            selector = modes[k].selectors[x[2] & 3];
    return sim_permute(i, (uint64_t[]){x[0], x[1], selector});
}

#define LOGICAL "pred " SIM_BITS
#define WORDS "s32 u32 s64 u64"

const sim_form sim_bit_forms[] = {
    SIM_FORM(OP_AND, "and", LOGICAL, "", "T = T T", .lane = sim_and),
    SIM_FORM(OP_OR, "or", LOGICAL, "", "T = T T", .lane = sim_or),
    SIM_FORM(OP_XOR, "xor", LOGICAL, "", "T = T T", .lane = sim_xor),
    SIM_FORM(OP_NOT, "not", LOGICAL, "", "T = T", .lane = sim_not),
    SIM_FORM(OP_OTHER, "cnot", SIM_BITS, "", "T = T", .lane = logical_not),
    SIM_FORM(OP_OTHER, "lop3", "b32", "", "T = T T T u32", .lane = look_up),
    SIM_FORM(OP_SHL, "shl", SIM_BITS, "", "T = T u32", .lane = sim_shift_left),
    SIM_FORM(OP_SHR, "shr", SIM_BITS " " SIM_INTS, "", "T = T u32", .lane = sim_shift_right),
    SIM_FORM(OP_SHF, "shf", "b32", "(l r) (clamp wrap)", "T = T T u32", .lane = sim_funnel_shift),
    SIM_FORM(OP_OTHER, "bmsk", "b32", "(clamp wrap)", "T = u32 u32", .lane = make_mask),
    SIM_FORM(OP_OTHER, "szext", "s32 u32", "(clamp wrap)", "T = T u32", .lane = extend_field),
    SIM_FORM(OP_BFE, "bfe", WORDS, "", "T = T u32 u32", .lane = extract_field),
    SIM_FORM(OP_BFI, "bfi", "b32 b64", "", "T = T T u32 u32", .lane = insert_field),
    SIM_FORM(OP_POPC, "popc", "b32 b64", "", "u32 = T", .lane = sim_count_ones),
    SIM_FORM(OP_CLZ, "clz", "b32 b64", "", "u32 = T", .lane = sim_leading_zeros),
    SIM_FORM(OP_OTHER, "bfind", WORDS, "[shiftamt]", "u32 = T", .lane = find_highest),
    SIM_FORM(OP_OTHER, "fns", "b32", "", "T = T u32 u32", .lane = find_nth),
    SIM_FORM(OP_OTHER, "brev", "b32 b64", "", "T = T", .lane = reverse_bits),
    SIM_FORM(OP_PRMT, "prmt", "b32", "", "T = T T T", .lane = sim_permute),
    SIM_FORM(OP_OTHER, "prmt", "b32", "(f4e b4e rc8 ecl ecr rc16)", "T = T T T",
             .lane = permute_by_mode),
    {0}};
