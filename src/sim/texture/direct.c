/* The short cut for the commonest fetches: one texel, inside the texture, that needs no conversion.
 * That includes a linear filter at the centre of a texel of floats.
 *
 * It gives what footprint.c and filter.c would, in loops over a whole warp. */
#include "sim/isa/format.h"
#include "sim/texture/sample.h"

static bool is_filtered(const sim_fetch *fetch, const gsim_texture *texture) {
    return !fetch->has_indices && texture->sampler.filter == CUDA_TR_FILTER_MODE_LINEAR;
}

static bool is_plain(const sim_instruction *i, const gsim_texture *texture) {
    const sim_fetch *fetch = i->detail;
    const bool may_be_one_texel =
        !is_filtered(fetch, texture) ||
        (texture->dimensions > 1 && !(texture->sampler.flags & CUDA_TRSF_NORMALIZED_COORDINATES));
    return may_be_one_texel && !fetch->is_gather && !fetch->has_offsets &&
           fetch->level_choice == SIM_BASE_LEVEL && !fetch->geometry.has_layer &&
           fetch->geometry.axes == texture->dimensions && !texture->is_mipmapped &&
           (texture->format.bits[0] == 32 || sim_returns_integers(texture)) &&
           sim_bits(i->type) == 32 && i->type != PTX_F16X2;
}

/* Finds each lane's index along an axis. One that is outside the texture is at least its size. */
static void find_indices(const void *row, bool has_indices, const gsim_texture *texture, int axis,
                         uint32_t indices[SIM_LANES]) {
    const float *x = row;
    const uint32_t size = texture->levels[0].size[axis];
    const int bits = sim_coordinate_bits(texture, axis);
    if (has_indices)
        memcpy(indices, row, SIM_LANES * sizeof *indices);
    else if (texture->sampler.flags & CUDA_TRSF_NORMALIZED_COORDINATES)
        for (int lane = 0; lane < SIM_LANES; lane++)
            indices[lane] =
                x[lane] >= 0 && x[lane] < 1
                    ? (uint32_t)((uint64_t)(int32_t)(x[lane] * (float)(1 << bits)) * size >> bits)
                    : size;
    else
        for (int lane = 0; lane < SIM_LANES; lane++)
            indices[lane] =
                x[lane] >= 0 && x[lane] < (float)size ? (uint32_t)(int32_t)x[lane] : size;
}

/* Finds each lane's texel, from the start of the level. Returns the lanes that have none. */
static uint32_t find_offsets(const sim_warp *w, const sim_instruction *i,
                             const gsim_texture *texture, uint64_t offsets[SIM_LANES]) {
    const sim_fetch *fetch = i->detail;
    const gsim_level *level = texture->levels;
    const size_t pitches[GSIM_AXES] = {texture->format.bytes, level->row_pitch, level->slice_pitch};
    uint32_t outside = 0;
    for (int axis = 0; axis < texture->dimensions; axis++) {
        const sim_operand coordinate = i->sources[1 + axis];
        uint32_t indices[SIM_LANES];
        if (coordinate.width != sizeof(float))
            return SIM_ALL_LANES;
        find_indices(sim_row(w, coordinate), fetch->has_indices, texture, axis, indices);
        for (int lane = 0; lane < SIM_LANES; lane++) {
            outside |= (uint32_t)(indices[lane] >= level->size[axis]) << lane;
            offsets[lane] += indices[lane] * pitches[axis];
        }
        const float *x = sim_row(w, coordinate);
        if (is_filtered(fetch, texture))
            for (int lane = 0; lane < SIM_LANES; lane++)
                outside |= (uint32_t)(x[lane] != (float)(int32_t)indices[lane] + 0.5F) << lane;
    }
    return outside;
}

SIM_INLINE uint32_t load_channel(const char *bytes, int bits, bool is_signed) {
    uint32_t word;
    uint16_t half;
    switch (bits) {
    case 8: return is_signed ? (uint32_t)(int8_t)*bytes : (uint8_t)*bytes;
    case 16: memcpy(&half, bytes, sizeof half); return is_signed ? (uint32_t)(int16_t)half : half;
    default: memcpy(&word, bytes, sizeof word); return word;
    }
}

uint32_t sim_fetch_directly(sim_warp *w, const sim_instruction *i, uint32_t mask,
                            const gsim_texture *texture) {
    const gsim_format format = texture->format;
    const uint64_t start = texture->levels[0].address;
    uint64_t offsets[SIM_LANES] = {0};
    sim_region region;
    if (!is_plain(i, texture) || !sim_find_region(w, start, &region) || region.space != PTX_GLOBAL)
        return 0;
    for (int k = 0; k < GSIM_CHANNELS; k++)
        if (i->results[k].width != sizeof(uint32_t))
            return 0;
    mask &= ~find_offsets(w, i, texture, offsets);
    const uint64_t room = region.start + region.size - start;
    for (int lane = 0; lane < SIM_LANES; lane++)
        mask &= ~((uint32_t)(offsets[lane] + format.bytes > room) << lane);

    for (int k = 0; k < GSIM_CHANNELS; k++) {
        uint32_t *results = sim_row(w, i->results[k]);
        const char *first = region.bytes + (start - region.start) + k * format.bits[0] / 8;
        if (k >= format.channels && mask == SIM_ALL_LANES)
            memset(results, 0, SIM_LANES * sizeof *results);
        else
            SIM_EACH_LANE(lane, mask)
                results[lane] = k < format.channels
                                    ? load_channel(first + offsets[lane], format.bits[0],
                                                   format.kind == GSIM_SIGNED)
                                    : 0;
        if (k < format.channels && is_filtered(i->detail, texture))
            SIM_EACH_LANE(lane, mask)
                results[lane] = (uint32_t)(sim_is_nan(results[lane], PTX_F32)
                                               ? sim_nan(PTX_F32)
                                               : sim_flush(results[lane], PTX_F32));
    }
    return mask;
}
