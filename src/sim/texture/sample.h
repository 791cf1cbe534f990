/* Sampling: from one lane's coordinates to the value that it reads from a texture.
 *
 * It has two steps. The coordinates give a *footprint*, which is a list of *taps*: a texel and its
 * weight. The filter then adds the texels up. Both work in fixed point, as the hardware does.
 * NVIDIA documents only that weights have 8 bits of fraction. The other rules were fitted to an
 * H100's results, which tests/test_textures.py holds them to. */
#ifndef GS_SIM_TEXTURE_SAMPLE_H
#define GS_SIM_TEXTURE_SAMPLE_H

#include "sim/texture/texture.h"

enum {
    SIM_WEIGHT_BITS = 8,
    SIM_WHOLE_WEIGHT = 1 << SIM_WEIGHT_BITS,
    SIM_MAX_PASSES = 4, /* two slices in each of two levels */
    SIM_MAX_TAPS = 4 * SIM_MAX_PASSES
};

typedef enum sim_level_choice {
    SIM_BASE_LEVEL,
    SIM_GIVEN_LEVEL,
    SIM_BY_GRADIENTS
} sim_level_choice;

/* What an instruction asks of a texture, apart from its operands. */
typedef struct sim_fetch {
    sim_geometry geometry;
    sim_level_choice level_choice;
    bool has_indices; /* its coordinates and its level are integers */
    bool has_offsets;
    bool is_gather;
    int gathered_channel;
} sim_fetch;

/* One lane's operands. Those that the instruction lacks are 0. */
typedef struct sim_request {
    const sim_fetch *fetch;
    uint32_t layer;
    union {
        float coordinates[GSIM_AXES];
        int32_t indices[GSIM_AXES];
    };
    union {
        float level;
        int32_t level_index;
    };
    float gradients[2][GSIM_AXES];
    int32_t offsets[GSIM_AXES];
} sim_request;

typedef struct sim_tap {
    uint64_t address; /* 0 for the border */
    unsigned weight;
    int pass; /* the hardware filters one square of 2 x 2 texels at a time */
} sim_tap;

/* The weights add up to SIM_WHOLE_WEIGHT. A gather has its four texels in order. */
typedef struct sim_footprint {
    int count;
    bool is_filtered;
    sim_tap taps[SIM_MAX_TAPS];
} sim_footprint;

/* A normalised coordinate is cut to this many bits of fraction. A large texture has more. */
SIM_INLINE int sim_coordinate_bits(const gsim_texture *texture, int axis) {
    enum { MOST_SHALLOW_SLICES = 3000 }; /* an H100's limit is between 2,049 and this */
    const uint32_t *size = texture->levels[0].size;
    const uint32_t longer = size[0] > size[1] ? size[0] : size[1];
    const bool is_deep = texture->dimensions == 3 && size[2] > MOST_SHALLOW_SLICES;
    if (axis == 2 || longer <= 1 << 13)
        return is_deep ? 22 : 21;
    return longer <= 1 << 16 ? 22 : 23;
}

/* direct.c: a short cut for lanes that have this one texture. It fills in the results of those
 * that read one texel as it is, and returns them. */
uint32_t sim_fetch_directly(sim_warp *w, const sim_instruction *i, uint32_t mask,
                            const gsim_texture *texture);

/* footprint.c */
void sim_find_footprint(const gsim_texture *texture, const sim_request *request,
                        sim_footprint *footprint);

/* level.c: the level of the mipmap that the request asks for, in fixed point. Its fraction is the
 * weight of the next level. */
uint32_t sim_choose_level(const gsim_texture *texture, const sim_request *request);

/* cube.c */

/* A place on a cubemap. The coordinates are normalised. */
typedef struct sim_face_point {
    uint32_t face;
    double coordinates[2];
} sim_face_point;

sim_face_point sim_point_on_cube(const float direction[GSIM_AXES]);

/* How far that point moves if `gradient` is added to the direction. */
void sim_gradient_on_cube(const float direction[GSIM_AXES], const float gradient[GSIM_AXES],
                          float on_face[2]);

/* Moves a texel that is just past one edge of its face to the face on the other side of that edge.
 * `texel` has its column, its row and its face. */
void sim_cross_edge(int64_t texel[GSIM_AXES], int64_t size);

/* texel.c */

/* A texel's bytes, and zeros after them. */
typedef struct sim_texel {
    uint64_t words[2];
} sim_texel;

/* Whether the texture's channels are read as integers, and not as floats. */
static inline bool sim_returns_integers(const gsim_texture *texture) {
    const gsim_format *format = &texture->format;
    if (format->kind == GSIM_REAL || format->is_normalized)
        return false;
    return format->bits[0] == 32 || texture->sampler.flags & CUDA_TRSF_READ_AS_INTEGER;
}

/* The texel that stands for the border's colour. */
sim_texel sim_border_texel(const gsim_texture *texture);

/* Converts four 32-bit values to a format, as a formatted store does. */
sim_texel sim_pack_texel(const gsim_format *format, const uint32_t values[GSIM_CHANNELS]);

/* A channel's bits, extended by its sign if it is a signed integer. None lies across two words. */
SIM_INLINE uint32_t sim_channel_of(const gsim_format *format, const sim_texel *texel, int channel) {
    const unsigned first = (unsigned)channel * format->bits[0];
    const int unused = 32 - format->bits[channel];
    const uint32_t at_top = (uint32_t)(texel->words[first / 64] >> first % 64) << unused;
    return format->kind == GSIM_SIGNED ? (uint32_t)((int32_t)at_top >> unused) : at_top >> unused;
}

/* The normalised integer of so many bits that stands for 1. */
SIM_INLINE int64_t sim_unit_of(gsim_channel_kind kind, int bits) {
    return (int64_t)sim_ones(kind == GSIM_SIGNED ? bits - 1 : bits);
}

/* Whether the channel is decoded from sRGB. Alpha, the last of two or of four, is not. */
SIM_INLINE bool sim_is_srgb(const gsim_texture *texture, int channel) {
    return texture->sampler.flags & CUDA_TRSF_SRGB && texture->format.bits[0] == 8 &&
           texture->format.kind == GSIM_UNSIGNED &&
           (channel == 0 || channel != texture->format.channels - 1);
}

/* The linear value of an sRGB byte. */
float sim_from_srgb(uint32_t byte);

/* filter.c: gives the four 32-bit results, from a texel for each tap. They must start as zeros,
 * which those of the channels that the texture lacks stay. */
void sim_filter(const gsim_texture *texture, const sim_fetch *fetch, const sim_footprint *footprint,
                const sim_texel *texels, uint32_t results[GSIM_CHANNELS]);

#endif
