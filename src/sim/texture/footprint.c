/* From coordinates to taps.
 *
 * Each coordinate becomes a *position*: a number of texels, with 8 bits of fraction. A point filter
 * takes the texel that holds the position. A linear filter takes the two texels along each axis
 * whose centres are nearest. The level's weight is split in two along one axis after another, and
 * each split rounds, so every weight has only 8 bits of fraction. */
#include "base/integer.h"
#include "sim/texture/sample.h"

#include <float.h>
#include <math.h>

enum {
    HALF_TEXEL = SIM_WHOLE_WEIGHT / 2,
    OUTSIDE = -1, /* the index of a texel of the border */
    FETCH_OFFSET_BITS = 4,
    GATHER_OFFSET_BITS = 6
};

/* A coordinate is cut to this. Beyond it, a float has no fraction left and no texture has a texel.
 */
#define FAR_AWAY 0x1p24

/* One level of a texture, as one lane samples it. */
typedef struct lookup {
    const gsim_texture *texture;
    const sim_request *request;
    const gsim_level *level;
    int axes;
    double coordinates[GSIM_AXES];
    bool is_normalized;
    bool is_seamless;     /* a filter reaches from one face of a cubemap to the next */
    bool only_clamps;     /* the address modes are ignored */
    bool may_repeat;      /* wrapping and mirroring are not turned into clamping */
    uint32_t first_slice; /* of the layer */
    uint32_t face;
    int pass;
    sim_footprint *footprint;
} lookup;

/* ---- Along one axis ---- */

SIM_INLINE unsigned mode_along(const lookup *l, int axis) {
    const unsigned mode = l->texture->sampler.address_modes[axis];
    if (l->only_clamps || (!l->may_repeat && mode != CUDA_TR_ADDRESS_MODE_BORDER))
        return CUDA_TR_ADDRESS_MODE_CLAMP;
    return mode;
}

static int64_t modulo(int64_t x, int64_t divisor) {
    const int64_t rest = x % divisor;
    return rest < 0 ? rest + divisor : rest;
}

/* The texel that an index stands for, or OUTSIDE. */
SIM_INLINE int64_t apply_mode(const lookup *l, int axis, int64_t index) {
    const int64_t size = l->level->size[axis];
    if (index >= 0 && index < size)
        return index;
    switch (mode_along(l, axis)) {
    case CUDA_TR_ADDRESS_MODE_WRAP: return modulo(index, size);
    case CUDA_TR_ADDRESS_MODE_MIRROR:
        index = modulo(index, 2 * size);
        return index < size ? index : 2 * size - 1 - index;
    case CUDA_TR_ADDRESS_MODE_CLAMP: return index < 0 ? 0 : size - 1;
    default: return OUTSIDE;
    }
}

SIM_INLINE int64_t round_down(double x) {
    const int64_t whole = (int64_t)x;
    return whole - ((double)whole > x);
}

/* A coordinate in units of 2^-`bits` texels, rounded down. Subnormals and NaNs count as 0. */
SIM_INLINE int64_t position_along(const lookup *l, int axis, int bits) {
    double x = l->coordinates[axis];
    if (!(fabs(x) >= FLT_MIN))
        x = 0;
    if (fabs(x) > FAR_AWAY)
        x = copysign(FAR_AWAY, x);
    if (!l->is_normalized)
        return round_down(x * (1 << bits));
    const uint32_t size = l->level->size[axis];
    const int fraction_bits = sim_coordinate_bits(l->texture, axis);
    return (int64_t)((__int128_t)round_down(x * (1 << fraction_bits)) * size >>
                     (fraction_bits - bits));
}

SIM_INLINE int64_t offset_along(const lookup *l, int axis) {
    const int unused = 32 - (l->request->fetch->is_gather ? GATHER_OFFSET_BITS : FETCH_OFFSET_BITS);
    return (int32_t)((uint32_t)l->request->offsets[axis] << unused) >> unused;
}

/* ---- Taps ---- */

SIM_INLINE void add_tap(const lookup *l, const int64_t texel[GSIM_AXES], unsigned weight) {
    const bool is_border = texel[0] == OUTSIDE || texel[1] == OUTSIDE || texel[2] == OUTSIDE;
    const size_t byte = (size_t)texel[0] * l->texture->format.bytes;
    const size_t slice = l->first_slice + (size_t)texel[2];
    l->footprint->taps[l->footprint->count++] = (sim_tap){
        .address = is_border ? 0 : sim_texel_address(l->level, byte, (size_t)texel[1], slice),
        .weight = weight,
        .pass = l->pass};
}

SIM_INLINE void add_texel(const lookup *l, const int64_t indices[GSIM_AXES], unsigned weight) {
    int64_t texel[GSIM_AXES] = {indices[0], indices[1], l->face};
    if (l->is_seamless) {
        const int64_t size = l->level->size[0];
        for (int axis = 0; axis < 2; axis++)
            texel[axis] = gs_clamp(texel[axis], -1, size);
        const bool is_past_x = texel[0] < 0 || texel[0] >= size;
        const bool is_past_y = texel[1] < 0 || texel[1] >= size;
        if (is_past_x && is_past_y)
            texel[1] = texel[1] < 0 ? 0 : size - 1;
        if (is_past_x || is_past_y)
            sim_cross_edge(texel, size);
    } else {
        for (int axis = 0; axis < l->axes; axis++)
            texel[axis] = apply_mode(l, axis, indices[axis]);
    }
    add_tap(l, texel, weight);
}

SIM_INLINE void take_nearest(const lookup *l, unsigned weight) {
    int64_t indices[GSIM_AXES] = {0};
    for (int axis = 0; axis < l->axes; axis++)
        indices[axis] = position_along(l, axis, 0) + offset_along(l, axis);
    add_texel(l, indices, weight);
}

/* The first of the two texels along each axis, and the weight of the second. */
typedef struct cell {
    int64_t first[GSIM_AXES];
    unsigned fractions[GSIM_AXES];
} cell;

SIM_INLINE cell find_cell(const lookup *l) {
    cell c = {.first = {0}};
    for (int axis = 0; axis < l->axes; axis++) {
        const int64_t nearest = (position_along(l, axis, SIM_WEIGHT_BITS + 1) + 1) >> 1;
        int64_t position = nearest - HALF_TEXEL + offset_along(l, axis) * SIM_WHOLE_WEIGHT;
        const int64_t last = (int64_t)(l->level->size[axis] - 1) * SIM_WHOLE_WEIGHT;
        const bool clamps = mode_along(l, axis) == CUDA_TR_ADDRESS_MODE_CLAMP && !l->is_seamless &&
                            !l->request->fetch->is_gather;
        if (clamps && (position < 0 || position > last))
            position = position < 0 ? 0 : last;
        c.first[axis] = position >> SIM_WEIGHT_BITS;
        c.fractions[axis] = position & (SIM_WHOLE_WEIGHT - 1);
    }
    return c;
}

static unsigned share_of(unsigned weight, unsigned fraction) {
    return (weight * fraction + HALF_TEXEL) >> SIM_WEIGHT_BITS;
}

/* Only three texels meet at a corner of a cube, so they share the weight of the fourth. Returns
 * that one's number in the square, or -1 if the square has no corner. */
static int share_corner(const lookup *l, const cell *c, unsigned weights[2][2]) {
    const int64_t last = l->level->size[0] - 1;
    if ((c->first[0] >= 0 && c->first[0] < last) || (c->first[1] >= 0 && c->first[1] < last))
        return -1;
    const int x = c->first[0] >= 0;
    const int y = c->first[1] >= 0;
    const unsigned third = (weights[y][x] + 1) / 3;
    weights[y][!x] += third;
    weights[!y][x] += third;
    weights[!y][!x] += weights[y][x] - 2 * third;
    return 2 * y + x;
}

/* A texel is read even if its weight has rounded to 0, but not if a fraction is 0. */
static void take_square(const lookup *l, const cell *c, int64_t z, unsigned weight) {
    unsigned weights[2][2]; /* by row and column */
    const unsigned right = share_of(weight, c->fractions[0]);
    weights[1][1] = share_of(right, c->fractions[1]);
    weights[0][1] = right - weights[1][1];
    weights[0][0] = share_of(weight - right, SIM_WHOLE_WEIGHT - c->fractions[1]);
    weights[1][0] = weight - right - weights[0][0];
    const int missing = l->is_seamless ? share_corner(l, c, weights) : -1;
    for (int y = 0; y < 2; y++) {
        for (int x = 0; x < 2; x++) {
            const bool is_reached = (!x || c->fractions[0]) && (!y || c->fractions[1]);
            if ((is_reached || weights[y][x]) && 2 * y + x != missing)
                add_texel(l, (int64_t[]){c->first[0] + x, c->first[1] + y, z}, weights[y][x]);
        }
    }
}

static void take_linear(lookup *l, unsigned weight) {
    const cell c = find_cell(l);
    const unsigned front = share_of(weight, SIM_WHOLE_WEIGHT - c.fractions[2]);
    take_square(l, &c, c.first[2], front);
    l->pass++;
    if (c.fractions[2])
        take_square(l, &c, c.first[2] + 1, weight - front);
}

static void gather(const lookup *l) {
    static const int corners[GSIM_CHANNELS][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    const cell c = find_cell(l);
    for (int k = 0; k < GSIM_CHANNELS; k++)
        add_texel(l, (int64_t[]){c.first[0] + corners[k][0], c.first[1] + corners[k][1], 0},
                  SIM_WHOLE_WEIGHT);
}

/* Integer coordinates have no filter and no address mode. Outside the texture they read zeros, but
 * with a level they are clamped. Linear memory takes no offset. */
static void take_indexed(lookup *l) {
    const sim_request *request = l->request;
    const bool clamps = request->fetch->level_choice == SIM_GIVEN_LEVEL;
    int64_t texel[GSIM_AXES] = {0};
    if ((uint32_t)request->level_index >= l->texture->level_count ||
        (!clamps && l->texture->is_layered && request->layer != l->first_slice))
        return;
    l->level += request->level_index;
    for (int axis = 0; axis < l->axes; axis++) {
        const int64_t offset = l->texture->is_buffer ? 0 : offset_along(l, axis);
        const int64_t index = request->indices[axis] + offset;
        texel[axis] = gs_clamp(index, 0, l->level->size[axis] - 1);
        if (texel[axis] != index && !clamps)
            return;
    }
    add_tap(l, texel, SIM_WHOLE_WEIGHT);
}

/* ---- Layers, faces and levels ---- */

SIM_INLINE lookup begin(const gsim_texture *texture, const sim_request *request) {
    const sim_geometry geometry = request->fetch->geometry;
    lookup l = {
        .texture = texture,
        .request = request,
        .level = texture->levels,
        .axes = texture->dimensions,
        .coordinates = {request->coordinates[0], request->coordinates[1], request->coordinates[2]},
        .may_repeat = geometry.is_cube || texture->sampler.flags & CUDA_TRSF_NORMALIZED_COORDINATES,
        .is_normalized =
            texture->is_mipmapped || texture->sampler.flags & CUDA_TRSF_NORMALIZED_COORDINATES};
    /* A 1D array is a 2D array with one row. So a linear filter can reach the border above it. */
    if (l.axes == 1 && !texture->is_layered &&
        (geometry.axes > 1 || texture->sampler.address_modes[1] == CUDA_TR_ADDRESS_MODE_BORDER))
        l.axes = 2;
    if (geometry.is_cube) {
        const sim_face_point point = sim_point_on_cube(request->coordinates);
        memcpy(l.coordinates, point.coordinates, sizeof point.coordinates);
        l.face = point.face;
        l.is_normalized = true;
        l.is_seamless =
            texture->sampler.flags & CUDA_TRSF_SEAMLESS_CUBEMAP &&
            (texture->sampler.filter == CUDA_TR_FILTER_MODE_LINEAR || request->fetch->is_gather);
        l.only_clamps = texture->sampler.flags & CUDA_TRSF_SEAMLESS_CUBEMAP;
    }
    if (texture->is_layered) {
        const uint32_t faces = texture->is_cubemap ? GSIM_CUBE_FACES : 1;
        const uint32_t last = l.level->size[2] / faces - 1;
        l.first_slice = (request->layer < last ? request->layer : last) * faces;
    }
    return l;
}

SIM_INLINE bool is_linear(const gsim_texture *texture) {
    return texture->sampler.filter == CUDA_TR_FILTER_MODE_LINEAR;
}

SIM_INLINE void take_level(lookup *l, uint32_t level, unsigned weight) {
    l->level = &l->texture->levels[level];
    if (is_linear(l->texture))
        take_linear(l, weight);
    else
        take_nearest(l, weight);
    l->pass++;
}

void sim_find_footprint(const gsim_texture *texture, const sim_request *request,
                        sim_footprint *footprint) {
    lookup l = begin(texture, request);
    l.footprint = footprint;
    footprint->count = 0;
    footprint->is_filtered = false;
    if (!l.level->size[0] || !l.level->size[1])
        return;
    if (request->fetch->has_indices) {
        take_indexed(&l);
        return;
    }
    if (request->fetch->is_gather) {
        gather(&l);
        return;
    }
    const uint32_t level = texture->level_count > 1 ? sim_choose_level(texture, request) : 0;
    const unsigned next_weight = level % SIM_WHOLE_WEIGHT;
    footprint->is_filtered = next_weight || is_linear(texture);
    take_level(&l, level / SIM_WHOLE_WEIGHT, SIM_WHOLE_WEIGHT - next_weight);
    if (next_weight)
        take_level(&l, level / SIM_WHOLE_WEIGHT + 1, next_weight);
}
