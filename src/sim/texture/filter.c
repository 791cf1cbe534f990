/* From texels to results.
 *
 * Normalised integers are weighted as integers. The sum is rounded to a normalised integer of 16
 * bits, and only then becomes a float.
 *
 * Floats are weighted in fixed point too. The texels of a pass are aligned to the largest of them,
 * which cuts bits off the others. The passes' sums are aligned and cut in turn, and their total is
 * rounded to the precision of the texels, with ties away from zero. */
#include "sim/isa/format.h"
#include "sim/texture/sample.h"

enum {
    FILTERED_BITS = 16,
    TOTAL_EXPONENT_STEP = 4, /* the total's exponent is one more than a multiple of this */
    TOTAL_GUARD_BITS = 15,
    DOUBLE_BIAS = 1023,
    HALF_NAN = 0x7FFFE000 /* as a float */
};

/* The number that a channel stands for, in a texture that returns floats. */
SIM_INLINE double value_of(const gsim_texture *texture, const sim_texel *texel, int channel) {
    const gsim_format *format = &texture->format;
    const uint32_t bits = sim_channel_of(format, texel, channel);
    if (format->kind == GSIM_REAL)
        return format->bits[0] == 32 ? sim_float(sim_flush(bits, PTX_F32))
                                     : sim_value(bits, PTX_F16);
    if (sim_is_srgb(texture, channel))
        return sim_from_srgb(bits);
    const double value = (int32_t)bits / (double)sim_unit_of(format->kind, format->bits[channel]);
    return value < -1 ? -1 : value;
}

/* A half keeps its NaN's payload. */
static uint32_t widen_half(uint32_t half) {
    const int shift = sim_fraction_bits(PTX_F32) - sim_fraction_bits(PTX_F16);
    if (!sim_is_nan(half, PTX_F16))
        return sim_float_bits((float)sim_value(half, PTX_F16));
    return (uint32_t)((half & sim_sign_bit(PTX_F16)) << 16 | sim_infinity(PTX_F32) | half << shift);
}

SIM_INLINE uint32_t unfiltered(const gsim_texture *texture, const sim_texel *texel, int channel) {
    const gsim_format *format = &texture->format;
    if (format->bits[0] == 32 || sim_returns_integers(texture))
        return sim_channel_of(format, texel, channel);
    if (format->kind == GSIM_REAL)
        return widen_half(sim_channel_of(format, texel, channel));
    return sim_float_bits((float)value_of(texture, texel, channel));
}

/* ---- Normalised integers ---- */

/* Repeats the bits to fill 16. */
SIM_INLINE int64_t widen_unsigned(uint32_t value, int bits) {
    uint32_t wide = value << (FILTERED_BITS - bits);
    for (; bits < FILTERED_BITS; bits *= 2)
        wide |= wide >> bits;
    return wide;
}

/* Multiplies by about 32767 / (127 * 256), as the hardware does. */
static int64_t widen_signed_bytes(int64_t sum) {
    return sum + (((sum >> 4) * 257 + 1024) >> 11);
}

static uint32_t filter_integers(const gsim_format *format, const sim_footprint *footprint,
                                const sim_texel *texels, int channel) {
    const int bits = format->bits[channel];
    const bool is_signed = format->kind == GSIM_SIGNED;
    int64_t sum = 0;
    for (int k = 0; k < footprint->count; k++) {
        const uint32_t value = sim_channel_of(format, &texels[k], channel);
        sum +=
            (is_signed ? (int32_t)value : widen_unsigned(value, bits)) * footprint->taps[k].weight;
    }
    if (is_signed && bits == 8)
        sum = widen_signed_bytes(sum);
    else
        sum = (sum + SIM_WHOLE_WEIGHT / 2) >> SIM_WEIGHT_BITS;
    const int64_t unit = sim_unit_of(format->kind, FILTERED_BITS);
    return sim_float_bits((float)(sum < -unit ? -unit : sum) / (float)unit);
}

/* ---- Floats ---- */

/* An exponent here is the least e for which a value's size is under 2^e. */
typedef struct precision {
    int aligned_bits; /* that a texel keeps below its pass's exponent */
    int result_bits;
    int least_exponent;
    double headroom; /* a texel has the exponent of this multiple of its value */
    uint32_t nan;
} precision;

static const precision of_floats = {
    .aligned_bits = 28, .result_bits = 24, .least_exponent = -125, .headroom = 1, .nan = INT32_MAX};
static const precision of_halves = {
    .aligned_bits = 15, .result_bits = 11, .least_exponent = -13, .headroom = 1, .nan = HALF_NAN};
static const precision of_srgb = {
    .aligned_bits = 8, .result_bits = 11, .least_exponent = -13, .headroom = 1.067};

SIM_INLINE double power_of_two(int exponent) {
    return sim_double((uint64_t)(exponent + DOUBLE_BIAS) << sim_fraction_bits(PTX_F64));
}

SIM_INLINE int exponent_of(double x, int least) {
    const int exponent =
        (int)(sim_double_bits(fabs(x)) >> sim_fraction_bits(PTX_F64)) - DOUBLE_BIAS + 1;
    return exponent > least ? exponent : least;
}

/* The weighted sum of finite values. */
static double add_up(const precision *p, const sim_footprint *footprint, const double *values) {
    double sums[SIM_MAX_PASSES];
    int pass_count = 0;
    int largest = p->least_exponent;
    const sim_tap *taps = footprint->taps;
    for (int first = 0, end = 0; first < footprint->count; first = end) {
        int exponent = p->least_exponent;
        for (; end < footprint->count && taps[end].pass == taps[first].pass; end++)
            if (taps[end].weight)
                exponent = exponent_of(values[end] * p->headroom, exponent);
        int64_t sum = 0;
        for (int k = first; k < end; k++)
            if (taps[k].weight)
                sum += (int64_t)(values[k] * power_of_two(p->aligned_bits - exponent)) *
                       taps[k].weight;
        sums[pass_count++] =
            (double)sum * power_of_two(exponent - p->aligned_bits - SIM_WEIGHT_BITS);
        largest = exponent > largest ? exponent : largest;
    }
    if (pass_count == 1)
        return sums[0];
    const int exponent = largest + ((1 - largest) & (TOTAL_EXPONENT_STEP - 1));
    const double step = power_of_two(exponent - p->result_bits - TOTAL_GUARD_BITS);
    double total = 0;
    for (int k = 0; k < pass_count; k++)
        total += floor(sums[k] / step) * step;
    return total;
}

static uint32_t filter_floats(const gsim_texture *texture, const precision *p,
                              const sim_footprint *footprint, const sim_texel *texels,
                              int channel) {
    double values[SIM_MAX_TAPS];
    double unweighted = -0.0; /* it shows infinities, NaNs, and the sign of a zero */
    for (int k = 0; k < footprint->count; k++) {
        values[k] = value_of(texture, &texels[k], channel);
        unweighted += values[k];
    }
    if (isnan(unweighted))
        return p->nan;
    if (isinf(unweighted))
        return sim_float_bits((float)unweighted);
    const double sum = add_up(p, footprint, values);
    if (sum == 0)
        return sim_float_bits(unweighted == 0 ? (float)unweighted : 0);
    const int scale = p->result_bits - exponent_of(sum, p->least_exponent);
    const double size =
        (double)(int64_t)(fabs(sum) * power_of_two(scale) + 0.5) * power_of_two(-scale);
    return (uint32_t)sim_flush(sim_float_bits((float)copysign(size, sum)), PTX_F32);
}

static uint32_t filtered(const gsim_texture *texture, const sim_footprint *footprint,
                         const sim_texel *texels, int channel) {
    const gsim_format *format = &texture->format;
    if (format->kind == GSIM_REAL)
        return filter_floats(texture, format->bits[0] == 32 ? &of_floats : &of_halves, footprint,
                             texels, channel);
    if (sim_is_srgb(texture, channel))
        return filter_floats(texture, &of_srgb, footprint, texels, channel);
    return filter_integers(format, footprint, texels, channel);
}

/* Floats pass through the filter, which flushes subnormals and has one NaN. */
static uint32_t gathered(const gsim_texture *texture, const sim_texel *texel, int channel) {
    static const sim_footprint alone = {.count = 1, .taps = {{.weight = SIM_WHOLE_WEIGHT}}};
    return texture->format.kind == GSIM_REAL ? filtered(texture, &alone, texel, channel)
                                             : unfiltered(texture, texel, channel);
}

void sim_filter(const gsim_texture *texture, const sim_fetch *fetch, const sim_footprint *footprint,
                const sim_texel *texels, uint32_t results[GSIM_CHANNELS]) {
    const int channels = footprint->count ? texture->format.channels : 0;
    if (fetch->is_gather) {
        for (int k = 0; fetch->gathered_channel < channels && k < GSIM_CHANNELS; k++)
            results[k] = gathered(texture, &texels[k], fetch->gathered_channel);
    } else if (footprint->is_filtered) {
        for (int k = 0; k < channels; k++)
            results[k] = filtered(texture, footprint, texels, k);
    } else {
        for (int k = 0; k < channels; k++)
            results[k] = unfiltered(texture, texels, k);
    }
}
