/* Reading and rounding the floating-point formats. */
#include "sim/isa/real.h"

#include <float.h>

double sim_value(uint64_t bits, ptx_type type) {
    if (type == PTX_F64)
        return sim_double(bits);
    if (type != PTX_F16)
        return sim_float(type == PTX_BF16 ? bits << 16 : bits);
    uint64_t sign = (bits & 0x8000) << 48;
    uint64_t rest = (bits & 0x7FFF) << 42;
    if ((bits & 0x7C00) == 0x7C00)
        return sim_double(sign | rest | sim_infinity(PTX_F64));
    if (bits & 0x7C00)
        return sim_double(sign | (rest + ((uint64_t)(1023 - 15) << 52)));
    return sim_double(sign | sim_double_bits((double)(bits & 0x3FF) * 0x1p-24));
}

double sim_input(const sim_instruction *i, uint64_t bits, ptx_type type) {
    return sim_value(sim_has(i, MOD_ftz) && type != PTX_F64 ? sim_flush(bits, type) : bits, type);
}

static uint64_t round_to_half(double x, ptx_type type, sim_rounding rounding) {
    int fraction = sim_fraction_bits(type);
    int least = type == PTX_F16 ? -14 : -126;
    uint64_t bits = sim_double_bits(x);
    uint64_t sign = bits >> 63 << 15;
    uint64_t infinity = sim_infinity(type);
    if (isinf(x) || x == 0)
        return sign | (x == 0 ? 0 : infinity);
    int exponent = (int)(bits >> 52 & 0x7FF) - 1023;
    int scale = exponent > least ? exponent : least;
    int cut = 52 - fraction + scale - exponent;
    cut = cut < 60 ? cut : 60;
    uint64_t digits = (bits & (((uint64_t)1 << 52) - 1)) | (uint64_t)1 << 52;
    uint64_t kept = digits >> cut;
    uint64_t rest = digits - (kept << cut);
    uint64_t half = (uint64_t)1 << (cut - 1);
    bool is_outward = rounding == (sign ? SIM_DOWN : SIM_UP);
    kept += rounding == SIM_NEAREST ? rest + (kept & 1) > half : is_outward && rest;
    kept += (uint64_t)(scale - least) << fraction;
    return sign | (kept < infinity ? kept : infinity - (rounding != SIM_NEAREST && !is_outward));
}

uint64_t sim_round(double x, ptx_type type, sim_rounding rounding) {
    if (isnan(x))
        return type == PTX_F64 ? SIM_DOUBLE_NAN : sim_sign_bit(type) - 1;
    if (type == PTX_F64)
        return sim_double_bits(x);
    return type == PTX_F32 ? sim_float_bits((float)x) : round_to_half(x, type, rounding);
}

/* A result is flushed if it would be subnormal when rounded to full precision. */
static bool is_tiny(const sim_instruction *i, double x, ptx_type type) {
    double least = sim_value((uint64_t)1 << sim_fraction_bits(type), type);
    return fabs(x) < least &&
           fabs(sim_value(sim_round(4 * x, type, i->rounding), type)) < 4 * least;
}

uint64_t sim_output(const sim_instruction *i, double x, ptx_type type) {
    if (sim_has(i, MOD_ftz) && type != PTX_F64 && is_tiny(i, x, type))
        x = copysign(0, x);
    if (sim_has(i, MOD_sat))
        x = x > 1 ? 1 : x > 0 ? x : 0;
    if (sim_has(i, MOD_relu) && x <= 0)
        x = 0;
    return sim_round(x, type, i->rounding);
}

uint64_t sim_each_half(const sim_instruction *i, const uint64_t *x, sim_real_lane *lane) {
    ptx_type half = sim_half_of(i->type);
    if (half == i->type)
        return lane(i, x, half);
    uint64_t low[] = {x[0] & 0xFFFF, x[1] & 0xFFFF, x[2] & 0xFFFF};
    uint64_t high[] = {x[0] >> 16, x[1] >> 16, x[2] >> 16};
    return lane(i, low, half) | lane(i, high, half) << 16;
}
