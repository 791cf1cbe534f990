/* Making texels from values, for borders and for formatted stores, and decoding sRGB. */
#include "sim/isa/format.h"
#include "sim/texture/sample.h"

enum { SRGB_VALUES = 256, SRGB_ONE = 1 << 14, GUARD_BITS = 4 };

/* The hardware's table. It has 8 significant bits, and is not always the nearest to the formula. */
static const uint16_t srgb_table[SRGB_VALUES] = {
    0,     5,     10,    15,    20,    25,    30,    35,    40,    45,    50,    55,    60,
    66,    72,    78,    85,    92,    99,    107,   115,   123,   131,   140,   150,   159,
    169,   180,   190,   201,   213,   224,   236,   250,   262,   276,   290,   304,   318,
    332,   348,   364,   380,   396,   412,   430,   448,   466,   484,   504,   524,   544,
    564,   584,   604,   624,   648,   672,   692,   716,   740,   764,   788,   816,   840,
    864,   896,   920,   944,   976,   1000,  1032,  1064,  1088,  1120,  1152,  1184,  1216,
    1248,  1280,  1312,  1352,  1384,  1416,  1456,  1488,  1528,  1560,  1600,  1640,  1672,
    1712,  1752,  1792,  1832,  1872,  1920,  1952,  2000,  2048,  2080,  2128,  2176,  2224,
    2272,  2320,  2368,  2416,  2464,  2512,  2560,  2608,  2656,  2704,  2752,  2816,  2864,
    2912,  2976,  3024,  3072,  3136,  3184,  3248,  3296,  3360,  3424,  3472,  3536,  3600,
    3664,  3712,  3776,  3840,  3904,  3968,  4032,  4096,  4160,  4224,  4288,  4352,  4416,
    4512,  4576,  4640,  4704,  4768,  4864,  4928,  4992,  5056,  5152,  5216,  5280,  5376,
    5440,  5536,  5600,  5696,  5760,  5824,  5920,  6016,  6080,  6176,  6240,  6336,  6400,
    6496,  6592,  6688,  6752,  6848,  6944,  7008,  7104,  7200,  7296,  7392,  7488,  7584,
    7680,  7744,  7872,  7936,  8064,  8128,  8256,  8320,  8448,  8512,  8640,  8768,  8832,
    8960,  9024,  9152,  9280,  9344,  9472,  9600,  9664,  9792,  9920,  9984,  10112, 10240,
    10304, 10432, 10560, 10688, 10816, 10880, 11008, 11136, 11264, 11392, 11456, 11584, 11712,
    11840, 11968, 12096, 12224, 12352, 12480, 12608, 12736, 12864, 12992, 13120, 13248, 13376,
    13504, 13632, 13760, 13888, 14016, 14144, 14272, 14400, 14528, 14656, 14848, 14976, 15104,
    15232, 15360, 15488, 15616, 15744, 16000, 16128, 16256, 16384};

float sim_from_srgb(uint32_t byte) {
    return (float)srgb_table[byte] / SRGB_ONE;
}

static float to_srgb(float x) {
    return x <= 0.0031308F ? x * 12.92F : 1.055F * powf(x, 1 / 2.4F) - 0.055F;
}

/* The value is first cut to fixed point, and a tie then goes toward zero. */
static uint64_t normalize(float value, gsim_channel_kind kind, int bits) {
    if (isnan(value) || (value < 0 && kind == GSIM_UNSIGNED))
        return 0;
    const int fraction_bits = bits - (kind == GSIM_SIGNED) + GUARD_BITS;
    const int64_t fixed = (int64_t)ldexp(fmin(fabsf(value), 1), fraction_bits);
    const int64_t under_half = (int64_t)sim_ones(fraction_bits - 1);
    const int64_t size = (fixed * sim_unit_of(kind, bits) + under_half) >> fraction_bits;
    return (uint64_t)(value < 0 ? -size : size);
}

/* A NaN keeps its sign, and the top of its payload. */
static uint64_t narrow_to_half(uint32_t value) {
    if (!sim_is_nan(value, PTX_F32))
        return sim_round(sim_float(value), PTX_F16, SIM_TO_ZERO);
    const int fraction_bits = sim_fraction_bits(PTX_F16);
    const uint64_t payload =
        value >> (sim_fraction_bits(PTX_F32) - fraction_bits) & sim_ones(fraction_bits);
    return (value >> 16 & sim_sign_bit(PTX_F16)) | sim_infinity(PTX_F16) | (payload ? payload : 1);
}

static uint64_t from_float(const gsim_format *format, int channel, uint32_t value) {
    if (format->bits[0] == 32)
        return value;
    if (format->kind == GSIM_REAL)
        return narrow_to_half(value);
    return normalize(sim_float(value), format->kind, format->bits[channel]);
}

static void set_channel(const gsim_format *format, sim_texel *texel, int channel, uint64_t bits) {
    const unsigned first = (unsigned)channel * format->bits[0];
    texel->words[first / 64] |= (bits & sim_ones(format->bits[channel])) << first % 64;
}

sim_texel sim_pack_texel(const gsim_format *format, const uint32_t values[GSIM_CHANNELS]) {
    const bool is_signed = format->kind == GSIM_SIGNED;
    sim_texel texel = {.words = {0}};
    for (int k = 0; k < format->channels; k++) {
        const int64_t integer = is_signed ? (int32_t)values[k] : (int64_t)values[k];
        set_channel(format, &texel, k,
                    format->kind == GSIM_REAL || format->is_normalized
                        ? from_float(format, k, values[k])
                        : sim_clamp(integer, format->bits[k], is_signed));
    }
    return texel;
}

/* A texture that returns integers takes the low bits of the colour's floats. */
sim_texel sim_border_texel(const gsim_texture *texture) {
    const gsim_format *format = &texture->format;
    const bool is_integer = sim_returns_integers(texture);
    sim_texel texel = {.words = {0}};
    for (int k = 0; k < format->channels; k++) {
        const float given = texture->sampler.border[k];
        const uint32_t colour =
            sim_float_bits(sim_is_srgb(texture, k) && !is_integer ? to_srgb(given) : given);
        const uint64_t bits = is_integer ? colour : from_float(format, k, colour);
        set_channel(format, &texel, k, bits);
    }
    return texel;
}
