/* Conversions. */
#include "sim/isa/real.h"

static uint64_t between_integers(const sim_instruction *i, const uint64_t *x) {
    return sim_has(i, MOD_sat) ? sim_saturate(sim_widen(x[0], i->other_type), i->type) : x[0];
}

static uint64_t from_integer(const sim_instruction *i, const uint64_t *x) {
    bool is_negative = sim_is_signed(i->other_type) && (int64_t)x[0] < 0;
    uint64_t size = is_negative ? 0 - x[0] : x[0];
    /* Bits that a double would round away count only as being there. */
    if (i->type != PTX_F64 && size >> 53 && size & 0x7FF)
        size = (size & ~(uint64_t)0x7FF) | 0x800;
    double value = is_negative ? (double)(int64_t)(0 - size) : size ? (double)size : 0;
    return sim_output(i, value, i->type);
}

/* .ftz applies to an f32, or to a bf16 that becomes one, but not on the way to an f16. */
static double source(const sim_instruction *i, uint64_t bits) {
    bool may_flush = i->other_type == PTX_F32 ? i->type != PTX_F16 : i->other_type == PTX_BF16;
    return may_flush ? sim_input(i, bits, i->other_type) : sim_value(bits, i->other_type);
}

static uint64_t to_integer(const sim_instruction *i, const uint64_t *x) {
    double whole = nearbyint(source(i, x[0]));
    if (isnan(whole))
        return i->other_type == PTX_F64 || sim_bits(i->type) == 64 ? sim_sign_bit(i->type) : 0;
    if (fabs(whole) < 0x1p63)
        return sim_saturate((int64_t)whole, i->type);
    return sim_saturate((__int128_t)fmax(fmin(whole, 0x1p65), -0x1p65), i->type);
}

/* To or from an f64, a NaN keeps its sign and as much of its payload as fits. */
static uint64_t convert_nan(const sim_instruction *i, uint64_t bits) {
    ptx_type from = i->other_type;
    ptx_type to = i->type;
    if (from == PTX_F32 && sim_has(i, MOD_ftz))
        bits = INT32_MAX;
    uint64_t payload = bits << (64 - sim_fraction_bits(from)) | (uint64_t)1 << 63;
    return (bits & sim_sign_bit(from) ? sim_sign_bit(to) : 0) | sim_infinity(to) |
           payload >> (64 - sim_fraction_bits(to));
}

static uint64_t narrow(const sim_instruction *i, uint64_t bits, ptx_type to) {
    bool is_whole = sim_has(i, MOD_rni + i->rounding);
    double value = is_whole ? nearbyint(source(i, bits)) : source(i, bits);
    sim_instruction unflushed = *i;
    unflushed.modifiers[MOD_ftz / 64] &= ~((uint64_t)(to != PTX_F32) << MOD_ftz % 64);
    uint64_t result = sim_output(&unflushed, value, to);
    return result - (sim_has(i, MOD_satfinite) && isinf(sim_value(result, to)));
}

static uint64_t between_reals(const sim_instruction *i, const uint64_t *x) {
    ptx_type from = i->other_type;
    ptx_type to = i->type;
    bool is_plain = !sim_has(i, MOD_ftz) && !sim_has(i, MOD_sat);
    if (is_plain && from == PTX_BF16 && to == PTX_F32)
        return x[0] << 16;
    if (is_plain && from == to && sim_bits(to) > 16 && !sim_has(i, MOD_rni + i->rounding))
        return x[0];
    if (sim_is_nan(x[0], from) && (from == PTX_F64 || to == PTX_F64) && !sim_has(i, MOD_sat))
        return convert_nan(i, x[0]);
    return narrow(i, x[0], to);
}

static uint64_t to_pair(const sim_instruction *i, const uint64_t *x) {
    return narrow(i, x[0], sim_half_of(i->type)) << 16 | narrow(i, x[1], sim_half_of(i->type));
}

static uint64_t to_tf32(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return (isfinite(sim_float(x[0])) ? x[0] + 0x1000 : x[0]) & ~(uint64_t)0x1FFF;
}

#define WHOLE "s8 u8 " SIM_INTS
#define REAL "f16 bf16 f32 f64"

const sim_form sim_convert_forms[] = {
    {"cvt", WHOLE ", " WHOLE, "[sat]", "T=S", between_integers},
    {"cvt", REAL ", " WHOLE, "(rn rz rm rp) [ftz] [sat]", "T=S", from_integer},
    {"cvt", WHOLE ", " REAL, "(rni rzi rmi rpi) [ftz] [sat]", "T=S", to_integer},
    {"cvt", REAL ", " REAL, "[rn rz rm rp rni rzi rmi rpi] [ftz] [sat]", "T=S", between_reals},
    {"cvt", "f16 bf16, f32", "(rn rz) [relu] [satfinite]", "T=S", between_reals},
    {"cvt", "f16x2 bf16x2, f32", "(rn rz) [relu] [satfinite]", "T=SS", to_pair},
    {"cvt", "tf32, f32", "(rna)", "T=S", to_tf32},
    {0}};
