/* Floating-point formats, as the hardware treats them. */
#ifndef GS_SIM_ISA_REAL_H
#define GS_SIM_ISA_REAL_H

#include "sim/isa/form.h"

#include <math.h>

SIM_INLINE float sim_float(uint64_t bits) {
    float x;
    memcpy(&x, &(uint32_t){(uint32_t)bits}, sizeof x);
    return x;
}

SIM_INLINE double sim_double(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

SIM_INLINE uint32_t sim_float_bits(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

SIM_INLINE uint64_t sim_double_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* For the approximate instructions: good to 2^-33, and without branches, so that they vectorise. */
SIM_INLINE double sim_exp2(float x) {
    const double shifter = 0x1.8p52;
    const double ln2 = 0.6931471805599453;
    double clamped = x > 200 ? 200 : x < -200 ? -200 : x;
    double whole = clamped + shifter;
    double r = (clamped - (whole - shifter)) * ln2;
    double tail =
        1. / 24 + r * (1. / 120 + r * (1. / 720 + r * (1. / 5040 + r * (1. / 40320 + r / 362880))));
    return (1 + r * (1 + r * (.5 + r * (1. / 6 + r * tail)))) *
           sim_double((sim_double_bits(whole) + 1023) << 52);
}

SIM_INLINE double sim_log2(float x) {
    const uint64_t root_half = 0x3FE6A09E667F3BCD;
    const uint64_t one = (uint64_t)1023 << 52;
    uint64_t exponent = (sim_double_bits(x) - root_half + one) >> 52;
    double m = sim_double(sim_double_bits(x) - (exponent << 52) + one);
    double s = (m - 1) / (m + 1);
    double q = s * s;
    double series = 1 + q * (1. / 3 + q * (1. / 5 + q * (1. / 7 + q * (1. / 9 + q / 11))));
    double whole = sim_double(exponent | (uint64_t)0x433 << 52) - (0x1p52 + 1023);
    double special = x == 0 ? -INFINITY : x > 0 ? INFINITY : NAN;
    return x > 0 && x < INFINITY ? whole + 2.8853900817779268 * s * series : special;
}

static inline int sim_fraction_bits(ptx_type type) {
    return type == PTX_F64 ? 52 : type == PTX_F32 ? 23 : type == PTX_F16 ? 10 : 7;
}

static inline uint64_t sim_sign_bit(ptx_type type) {
    return (uint64_t)1 << (sim_bits(type) - 1);
}

static inline uint64_t sim_infinity(ptx_type type) {
    return sim_sign_bit(type) - ((uint64_t)1 << sim_fraction_bits(type));
}

static inline bool sim_is_nan(uint64_t bits, ptx_type type) {
    return (bits & ~sim_sign_bit(type)) > sim_infinity(type);
}

/* Zero, of the same sign, for a subnormal. */
static inline uint64_t sim_flush(uint64_t bits, ptx_type type) {
    return bits & sim_infinity(type) ? bits : bits & sim_sign_bit(type);
}

/* An f64 passes on the payload of a NaN; the narrower types have one NaN, with every bit but the
 * sign set. */
#define SIM_DOUBLE_NAN ((uint64_t)0xFFF8 << 48)
#define SIM_QUIET_BIT ((uint64_t)1 << 51)

/* The exact value of an f16, bf16, f32 or f64. */
double sim_value(uint64_t bits, ptx_type type);

/* The same, flushed if the instruction has .ftz, which an f64 ignores. */
double sim_input(const sim_instruction *i, uint64_t bits, ptx_type type);

/* Rounds once: by `rounding` for the 16-bit types, and as the host does for the others. */
uint64_t sim_round(double x, ptx_type type, sim_rounding rounding);

/* Rounds, and applies the instruction's .ftz, .sat and .relu. */
uint64_t sim_output(const sim_instruction *i, double x, ptx_type type);

static inline ptx_type sim_half_of(ptx_type type) {
    return type == PTX_F16X2 ? PTX_F16 : type == PTX_BF16X2 ? PTX_BF16 : type;
}

/* Applies a function of one element's type to a scalar, or to both halves of a pair. */
typedef uint64_t sim_real_lane(const sim_instruction *i, const uint64_t *x, ptx_type type);
uint64_t sim_each_half(const sim_instruction *i, const uint64_t *x, sim_real_lane *lane);

#endif
