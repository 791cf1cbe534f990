/* From texels to results, and from values to texels.
 *
 * The filter's result is no more precise than its texels call for. Halves give a half. Normalised
 * integers are widened to 16 bits, and give a 16-bit integer, which only then becomes a float. */
#include "sim/isa/format.h"
#include "sim/texture/sample.h"

enum { FILTERED_BITS = 16, ALPHA = 3 };

/* ---- Channels ---- */

/* The bit at which a channel starts. None lies across two words. */
SIM_INLINE unsigned first_bit(const gsim_format *format, int channel) {
    return (unsigned)channel * format->bits[0];
}

/* A channel's bits, extended by its sign if it is a signed integer. */
SIM_INLINE uint32_t channel_of(const gsim_format *format, const sim_texel *texel, int channel) {
    const unsigned first = first_bit(format, channel);
    const int unused = 32 - format->bits[channel];
    const uint32_t at_top = (uint32_t)(texel->words[first / 64] >> first % 64) << unused;
    return format->kind == GSIM_SIGNED ? (uint32_t)((int32_t)at_top >> unused) : at_top >> unused;
}

/* The normalised integer of so many bits that stands for 1. */
SIM_INLINE double unit_of(gsim_channel_kind kind, int bits) {
    return (double)sim_ones(kind == GSIM_SIGNED ? bits - 1 : bits);
}

/* The normalised integer that is nearest to a value. */
static double normalize(double value, gsim_channel_kind kind, int bits) {
    const double least = kind == GSIM_SIGNED ? -1 : 0;
    return isnan(value) ? 0 : rint(fmin(fmax(value, least), 1) * unit_of(kind, bits));
}

static double from_srgb(double x) {
    return x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
}

/* The number that a channel stands for, in a texture that returns floats. */
SIM_INLINE double value_of(const gsim_texture *texture, const sim_texel *texel, int channel) {
    const gsim_format *format = &texture->format;
    const uint32_t bits = channel_of(format, texel, channel);
    if (format->kind == GSIM_REAL)
        return format->bits[0] == 32 ? sim_float(bits) : sim_value(bits, PTX_F16);
    const double value = (int32_t)bits / unit_of(format->kind, format->bits[channel]);
    const bool is_srgb = texture->sampler.flags & CUDA_TRSF_SRGB && format->bits[0] == 8 &&
                         format->kind == GSIM_UNSIGNED && channel != ALPHA;
    if (is_srgb)
        return from_srgb(value);
    return value < -1 ? -1 : value;
}

/* ---- Texels from values ---- */

/* A float becomes a half or a normalised integer, and an integer is cut to the channel's range. */
static uint64_t convert(const gsim_format *format, int channel, uint32_t value, bool is_integer) {
    const int bits = format->bits[channel];
    if (bits == 32)
        return value;
    if (format->kind == GSIM_REAL)
        return sim_round(sim_float(value), PTX_F16, SIM_NEAREST);
    if (!is_integer)
        return (uint64_t)(int64_t)normalize(sim_float(value), format->kind, bits);
    const bool is_signed = format->kind == GSIM_SIGNED;
    return sim_clamp(is_signed ? (int32_t)value : (int64_t)value, bits, is_signed);
}

static sim_texel pack(const gsim_format *format, const uint32_t values[GSIM_CHANNELS],
                      bool are_integers) {
    sim_texel texel = {.words = {0}};
    for (int k = 0; k < format->channels; k++) {
        const uint64_t bits =
            convert(format, k, values[k], are_integers) & sim_ones(format->bits[k]);
        texel.words[first_bit(format, k) / 64] |= bits << first_bit(format, k) % 64;
    }
    return texel;
}

sim_texel sim_pack_texel(const gsim_format *format, const uint32_t values[GSIM_CHANNELS]) {
    return pack(format, values, !format->is_normalized);
}

sim_texel sim_border_texel(const gsim_texture *texture) {
    uint32_t values[GSIM_CHANNELS];
    memcpy(values, texture->sampler.border, sizeof values);
    return pack(&texture->format, values, sim_returns_integers(texture));
}

/* ---- Results ---- */

SIM_INLINE uint32_t unfiltered(const gsim_texture *texture, const sim_texel *texel, int channel) {
    if (texture->format.bits[0] == 32 || sim_returns_integers(texture))
        return channel_of(&texture->format, texel, channel);
    return sim_float_bits((float)value_of(texture, texel, channel));
}

static uint32_t filtered(const gsim_texture *texture, const sim_footprint *footprint,
                         const sim_texel *texels, int channel) {
    const gsim_format *format = &texture->format;
    double sum = 0;
    for (int k = 0; k < footprint->count; k++)
        sum += value_of(texture, &texels[k], channel) * footprint->taps[k].weight;
    sum /= SIM_WHOLE_WEIGHT;
    if (format->kind != GSIM_REAL)
        sum = normalize(sum, format->kind, FILTERED_BITS) / unit_of(format->kind, FILTERED_BITS);
    else if (format->bits[0] == 16)
        sum = sim_value(sim_round(sum, PTX_F16, SIM_NEAREST), PTX_F16);
    return (uint32_t)sim_round(sum, PTX_F32, SIM_NEAREST);
}

void sim_filter(const gsim_texture *texture, const sim_fetch *fetch, const sim_footprint *footprint,
                const sim_texel *texels, uint32_t results[GSIM_CHANNELS]) {
    const int channels = texture->format.channels;
    if (fetch->is_gather) {
        for (int k = 0; fetch->gathered_channel < channels && k < GSIM_CHANNELS; k++)
            results[k] = unfiltered(texture, &texels[k], fetch->gathered_channel);
    } else if (footprint->count == 1) {
        for (int k = 0; k < channels; k++)
            results[k] = unfiltered(texture, texels, k);
    } else if (footprint->count) {
        for (int k = 0; k < channels; k++)
            results[k] = filtered(texture, footprint, texels, k);
    }
}
