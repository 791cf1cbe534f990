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

/* The type of each half of a pair of FP8. */
static ptx_type fp8_of(ptx_type pair) {
    return pair == PTX_E4M3X2 ? PTX_E4M3 : PTX_E5M2;
}

static uint64_t to_fp8(const sim_instruction *i, double x) {
    return sim_has(i, MOD_relu) && x <= 0 ? 0 : sim_round_to_fp8(x, fp8_of(i->type));
}

static uint64_t floats_to_fp8_pair(const sim_instruction *i, const uint64_t *x) {
    return to_fp8(i, sim_float(x[0])) << 8 | to_fp8(i, sim_float(x[1]));
}

static uint64_t halves_to_fp8_pair(const sim_instruction *i, const uint64_t *x) {
    return to_fp8(i, sim_f16_value(x[0] >> 16)) << 8 | to_fp8(i, sim_f16_value(x[0]));
}

static uint64_t from_fp8(const sim_instruction *i, uint64_t bits) {
    const uint64_t half = sim_fp8_as_f16(bits, fp8_of(i->other_type));
    return sim_has(i, MOD_relu) && half & sim_sign_bit(PTX_F16) ? 0 : half;
}

static uint64_t from_fp8_pair(const sim_instruction *i, const uint64_t *x) {
    return from_fp8(i, x[0] >> 8) << 16 | from_fp8(i, x[0]);
}

enum { TF32_UNIT = 1 << SIM_TF32_IGNORED_BITS };

/* .rna: a tie goes away from zero. */
static uint64_t to_tf32_away(const sim_instruction *i, const uint64_t *x) {
    const uint64_t bits = (isfinite(sim_float(x[0])) ? x[0] + TF32_UNIT / 2 : x[0]) & -TF32_UNIT;
    return sim_has(i, MOD_satfinite) && !isfinite(sim_float(bits)) ? bits - TF32_UNIT : bits;
}

/* .rn and .rz. */
static uint64_t to_tf32(const sim_instruction *i, const uint64_t *x) {
    if (sim_is_nan(x[0], PTX_F32))
        return sim_nan(PTX_F32) & -TF32_UNIT;
    if (sim_has(i, MOD_relu) && x[0] & sim_sign_bit(PTX_F32))
        return 0;
    const uint64_t is_odd = x[0] / TF32_UNIT % 2;
    return (i->rounding == SIM_NEAREST ? x[0] + TF32_UNIT / 2 - 1 + is_odd : x[0]) & -TF32_UNIT;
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
#define FP8_PAIRS "e4m3x2 e5m2x2"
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
    SIM_FORM(OP_CVT, "cvt", "tf32, f32", "(rna) [satfinite]", "T = T2", .lane = to_tf32_away),
    SIM_FORM(OP_CVT, "cvt", "tf32, f32", "(rn rz) [relu]", "T = T2", .lane = to_tf32),
    SIM_FORM(OP_CVT, "cvt", FP8_PAIRS ", f32", "(rn) (satfinite) [relu]", "T = T2 T2",
             .lane = floats_to_fp8_pair),
    SIM_FORM(OP_CVT, "cvt", FP8_PAIRS ", f16x2", "(rn) (satfinite) [relu]", "T = T2",
             .lane = halves_to_fp8_pair),
    SIM_FORM(OP_CVT, "cvt", "f16x2, " FP8_PAIRS, "(rn) [relu]", "T = T2", .lane = from_fp8_pair),
    PACK("s16, s32", "", "u32 = s32 s32", pack_signed, 16),
    PACK("u16, s32", "", "u32 = s32 s32", pack_unsigned, 16),
    PACK("s8, s32, b32", "", "u32 = s32 s32 b32", pack_signed, 8),
    PACK("u8, s32, b32", "", "u32 = s32 s32 b32", pack_unsigned, 8),
    PACK("s4, s32, b32", "", "u32 = s32 s32 b32", pack_signed, 4),
    PACK("u4, s32, b32", "", "u32 = s32 s32 b32", pack_unsigned, 4),
    PACK("s32, b32", " (s2)", "u32 = s32 s32 b32", pack_signed, 2),
    PACK("s32, b32", " (u2)", "u32 = s32 s32 b32", pack_unsigned, 2),
    {0}};
