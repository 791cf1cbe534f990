/* Conversions. The basic definitions are in convert.h. */
#include "sim/isa/convert.h"

/* To or from an f64, a NaN keeps its sign and as much of its payload as fits, and becomes quiet. */
static uint64_t convert_nan(const sim_instruction *i, uint64_t bits) {
    const ptx_type from = i->other_type;
    const ptx_type to = i->type;
    if (from == PTX_F32 && sim_has(i, MOD_ftz))
        bits = sim_nan(PTX_F32);
    const uint64_t sign = bits & sim_sign_bit(from) ? sim_sign_bit(to) : 0;
    const uint64_t payload_at_top = bits << (64 - sim_fraction_bits(from)) | (uint64_t)1 << 63;
    return sign | sim_infinity(to) | payload_at_top >> (64 - sim_fraction_bits(to));
}

/* The hardware does some conversions by moving bits, which leaves a NaN as it is. */
static uint64_t between_reals(const sim_instruction *i, const uint64_t *x) {
    const ptx_type from = i->other_type;
    const ptx_type to = i->type;
    const bool is_plain = !sim_has(i, MOD_ftz) && !sim_has(i, MOD_sat);
    if (is_plain && from == PTX_BF16 && to == PTX_F32)
        return x[0] << 16;
    if (is_plain && from == to && sim_bits(to) > 16 && !sim_rounds_to_whole(i))
        return x[0];
    if (sim_is_nan(x[0], from) && (from == PTX_F64 || to == PTX_F64) && !sim_has(i, MOD_sat))
        return convert_nan(i, x[0]);
    return sim_real_to_real(i, x);
}

/* a becomes the upper half of the pair, and b the lower. */
static uint64_t to_pair(const sim_instruction *i, const uint64_t *x) {
    const ptx_type half = sim_half_of(i->type);
    return sim_round_real(i, x[0], half) << 16 | sim_round_real(i, x[1], half);
}

/* A tf32 is an f32 whose low 13 bits are zero. A tie goes away from zero. */
static uint64_t to_tf32(const sim_instruction *i, const uint64_t *x) {
    const uint64_t unit = 1 << 13;
    (void)i;
    return (isfinite(sim_float(x[0])) ? x[0] + unit / 2 : x[0]) & ~(unit - 1);
}

/* cvt.pack saturates a and b to integers of so many bits, and puts a above b. What room is left
 * above them is filled with the low bits of c. */
static uint64_t pack(const uint64_t *x, int bits, bool is_signed) {
    const uint64_t a = sim_clamp((int64_t)x[0], bits, is_signed) & sim_ones(bits);
    const uint64_t b = sim_clamp((int64_t)x[1], bits, is_signed) & sim_ones(bits);
    const uint64_t unit = sim_ones(bits) + 1; /* multiplying by it makes room for one integer */
    return (x[2] * unit + a) * unit + b;
}

static uint64_t pack_signed(const sim_instruction *i, const uint64_t *x) {
    return pack(x, i->form->parameter, true);
}

static uint64_t pack_unsigned(const sim_instruction *i, const uint64_t *x) {
    return pack(x, i->form->parameter, false);
}

/* Nothing else has integers of 2 bits, so those types are matched as modifiers. */
#define PACK(types, modifiers, operands, definition, bits)                                         \
    SIM_FORM(OP_OTHER, "cvt", types, "(pack) (sat)" modifiers, operands, .lane = definition,       \
             .parameter = bits)

#define INTEGERS "s8 u8 " SIM_INTS
#define REALS "f16 bf16 f32 f64"

const sim_form sim_convert_forms[] = {
    SIM_FORM(OP_CVT, "cvt", INTEGERS ", " INTEGERS, "[sat]", "T = T2",
             .lane = sim_integer_to_integer),
    SIM_FORM(OP_CVT, "cvt", REALS ", " INTEGERS, "(rn rz rm rp) [ftz] [sat]", "T = T2",
             .lane = sim_integer_to_real),
    SIM_FORM(OP_CVT, "cvt", INTEGERS ", " REALS, "(rni rzi rmi rpi) [ftz] [sat]", "T = T2",
             .lane = sim_real_to_integer),
    SIM_FORM(OP_CVT, "cvt", REALS ", " REALS, "[rn rz rm rp rni rzi rmi rpi] [ftz] [sat]", "T = T2",
             .lane = between_reals),
    SIM_FORM(OP_CVT, "cvt", "f16 bf16, f32", "(rn rz) [relu] [satfinite]", "T = T2",
             .lane = between_reals),
    SIM_FORM(OP_CVT, "cvt", "f16x2 bf16x2, f32", "(rn rz) [relu] [satfinite]", "T = T2 T2",
             .lane = to_pair),
    SIM_FORM(OP_CVT, "cvt", "tf32, f32", "(rna)", "T = T2", .lane = to_tf32),
    PACK("s16, s32", "", "u32 = s32 s32", pack_signed, 16),
    PACK("u16, s32", "", "u32 = s32 s32", pack_unsigned, 16),
    PACK("s8, s32, b32", "", "u32 = s32 s32 b32", pack_signed, 8),
    PACK("u8, s32, b32", "", "u32 = s32 s32 b32", pack_unsigned, 8),
    PACK("s4, s32, b32", "", "u32 = s32 s32 b32", pack_signed, 4),
    PACK("u4, s32, b32", "", "u32 = s32 s32 b32", pack_unsigned, 4),
    PACK("s32, b32", " (s2)", "u32 = s32 s32 b32", pack_signed, 2),
    PACK("s32, b32", " (u2)", "u32 = s32 s32 b32", pack_unsigned, 2),
    {0}};
