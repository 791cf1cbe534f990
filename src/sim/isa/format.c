/* Reading and rounding the floating-point formats of 8 and 16 bits, for which the host has no
 * arithmetic. */
#include "sim/isa/format.h"

enum {
    DOUBLE_FRACTION_BITS = 52,
    DOUBLE_BIAS = 1023,
    F16_BIAS = 15,
    HALF_SIGN = 0x8000,
    LONGEST_CUT = 60 /* of a double's digits; cutting more would round in the same way */
};

double sim_f16_value(uint64_t bits) {
    const uint64_t sign = bits & HALF_SIGN ? sim_sign_bit(PTX_F64) : 0;
    const uint64_t magnitude = bits & (HALF_SIGN - 1);
    const uint64_t exponent = bits & sim_infinity(PTX_F16);
    const uint64_t aligned = magnitude << (DOUBLE_FRACTION_BITS - sim_fraction_bits(PTX_F16));
    if (exponent == sim_infinity(PTX_F16))
        return sim_double(sign | aligned | sim_infinity(PTX_F64));
    if (exponent == 0)
        return sim_double(sign | sim_double_bits((double)(int)magnitude * 0x1p-24));
    const uint64_t rebias = (uint64_t)(DOUBLE_BIAS - F16_BIAS) << DOUBLE_FRACTION_BITS;
    return sim_double(sign | (aligned + rebias));
}

/* Cuts the double's digits down to those that the type has at that magnitude, and rounds by what
 * was cut. The exponent is then added to the digits, so that a carry out of them raises it. */
SIM_INLINE uint64_t round_magnitude(double x, ptx_type type, sim_rounding rounding,
                                    bool is_away_from_zero) {
    const uint64_t bits = sim_double_bits(x);
    const int least_exponent = 1 - sim_bias(type);
    const int exponent =
        (int)((bits & sim_infinity(PTX_F64)) >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
    const int new_exponent = exponent > least_exponent ? exponent : least_exponent;
    int cut = DOUBLE_FRACTION_BITS - sim_fraction_bits(type) + new_exponent - exponent;
    if (cut > LONGEST_CUT)
        cut = LONGEST_CUT;

    const uint64_t leading_one = (uint64_t)1 << DOUBLE_FRACTION_BITS;
    const uint64_t digits = leading_one | (bits & (leading_one - 1));
    const uint64_t dropped = digits & sim_ones(cut);
    const uint64_t halfway = ((uint64_t)1 << cut) / 2;
    uint64_t magnitude = digits >> cut;
    if (rounding == SIM_NEAREST ? dropped + (magnitude & 1) > halfway
                                : is_away_from_zero && dropped)
        magnitude++;
    return magnitude + ((uint64_t)(new_exponent - least_exponent) << sim_fraction_bits(type));
}

uint64_t sim_round_to_half(double x, ptx_type type, sim_rounding rounding) {
    const uint64_t sign = signbit(x) ? HALF_SIGN : 0;
    const uint64_t infinity = sim_infinity(type);
    if (isnan(x))
        return sim_nan(type);
    if (isinf(x))
        return sign | infinity;
    if (x == 0)
        return sign;
    const bool is_away_from_zero = rounding == (sign ? SIM_DOWN : SIM_UP);
    const uint64_t magnitude = round_magnitude(x, type, rounding, is_away_from_zero);
    if (magnitude < infinity)
        return sign | magnitude;
    return sign | (rounding == SIM_NEAREST || is_away_from_zero ? infinity : infinity - 1);
}

uint64_t sim_round_to_fp8(double x, ptx_type type) {
    if (isnan(x))
        return sim_nan(type);
    const uint64_t sign = signbit(x) ? sim_sign_bit(type) : 0;
    const uint64_t magnitude = round_magnitude(x, type, SIM_NEAREST, false);
    return sign | (magnitude < sim_largest(type) ? magnitude : sim_largest(type));
}

/* .ftz flushes a result that is still below the least normal number after it is rounded to the
 * type's full precision. Four times the result is normal there, so it has that precision. */
bool sim_is_tiny(double x, ptx_type type, sim_rounding rounding) {
    const double least_normal = sim_value((uint64_t)1 << sim_fraction_bits(type), type);
    return fabs(x) < least_normal &&
           fabs(sim_value(sim_round(4 * x, type, rounding), type)) < 4 * least_normal;
}
