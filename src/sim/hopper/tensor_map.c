/* Where each field of a tensor map is among its bits. */
#include "sim/hopper/tensor_map.h"

#include "sim/hopper/swizzle.h"
#include "sim/isa/form.h"

typedef struct field_bits {
    uint16_t first, count;
    uint16_t pitch; /* from one dimension's to the next */
    bool is_less_one;
} field_bits;

static const field_bits fields[SIM_MAP_FIELD_COUNT] = {
    [SIM_MAP_ADDRESS] = {.first = 0, .count = 64},
    [SIM_MAP_IS_IM2COL] = {.first = 64, .count = 1},
    [SIM_MAP_LAST_DIMENSION] = {.first = 68, .count = 3},
    [SIM_MAP_TYPE] = {.first = 71, .count = 4},
    [SIM_MAP_INTERLEAVE] = {.first = 75, .count = 2},
    [SIM_MAP_SWIZZLE] = {.first = 77, .count = 2},
    [SIM_MAP_FILL] = {.first = 79, .count = 1},
    [SIM_MAP_PROMOTION] = {.first = 81, .count = 2},
    [SIM_MAP_STRIDE] = {.first = 96, .count = 32, .pitch = 32},
    [SIM_MAP_EXTENT] = {.first = 256, .count = 32, .pitch = 32, .is_less_one = true},
    [SIM_MAP_STEP] = {.first = 416, .count = 3, .pitch = 3, .is_less_one = true},
    [SIM_MAP_BOX] = {.first = 440, .count = 8, .pitch = 8, .is_less_one = true},
    [SIM_MAP_PIXELS] = {.first = 480, .count = 10, .is_less_one = true},
    [SIM_MAP_BOX_BYTES] = {.first = 512, .count = 32},
    [SIM_MAP_PERIOD] = {.first = 576, .count = 32}};

/* A stride counts units, and has 4 more bits apart from the others. */
static const field_bits stride_tops = {.first = 224, .count = 4, .pitch = 4};

/* Set if a load rounds to tf32. The type is then that of an f32. tensormap.replace never clears
 * it. */
static const field_bits rounds_to_tf32 = {.first = 80, .count = 1};

enum {
    LOWER_CORNER_BIT = 448,
    UPPER_CORNER_BIT = 464,
    TF32_AFTER_F32 = SIM_MAP_TF32 - SIM_MAP_F32
};

/* No field crosses the end of a word of 64 bits. */
static uint64_t get_bits(const uint8_t *bytes, field_bits field, uint32_t dimension) {
    const uint32_t first = field.first + dimension * field.pitch;
    uint64_t word;
    memcpy(&word, bytes + first / 64 * sizeof word, sizeof word);
    return (word >> first % 64 & sim_ones(field.count)) + field.is_less_one;
}

static void set_bits(uint8_t *bytes, field_bits field, uint32_t dimension, uint64_t value) {
    const uint32_t first = field.first + dimension * field.pitch;
    const uint64_t mask = sim_ones(field.count) << first % 64;
    uint64_t word;
    memcpy(&word, bytes + first / 64 * sizeof word, sizeof word);
    word = (word & ~mask) | ((value - field.is_less_one) << first % 64 & mask);
    memcpy(bytes + first / 64 * sizeof word, &word, sizeof word);
}

static uint64_t get(const uint8_t *bytes, sim_map_field field, uint32_t dimension) {
    return get_bits(bytes, fields[field], dimension);
}

void sim_set_map_field(uint8_t *bytes, sim_map_field field, uint32_t dimension, uint64_t value) {
    if (field == SIM_MAP_STRIDE) {
        value /= SIM_UNIT_BYTES;
        set_bits(bytes, stride_tops, dimension, value >> fields[field].count);
    }
    if (field == SIM_MAP_TYPE && value >= SIM_MAP_TF32) {
        set_bits(bytes, rounds_to_tf32, 0, true);
        value -= TF32_AFTER_F32;
    }
    set_bits(bytes, fields[field], dimension, value);
}

static field_bits corner_bits(uint32_t first, uint32_t rank) {
    const uint16_t count = (uint16_t)sim_corner_bits(rank);
    return (field_bits){.first = (uint16_t)first, .count = count, .pitch = count};
}

void sim_set_map_corners(uint8_t *bytes, const int *lower, const int *upper) {
    const uint32_t rank = (uint32_t)get(bytes, SIM_MAP_LAST_DIMENSION, 0) + 1;
    for (uint32_t d = 0; d < rank - 2; d++) {
        set_bits(bytes, corner_bits(LOWER_CORNER_BIT, rank), d, (uint64_t)lower[d]);
        set_bits(bytes, corner_bits(UPPER_CORNER_BIT, rank), d, (uint64_t)upper[d]);
    }
}

static int32_t get_corner(const uint8_t *bytes, uint32_t first, uint32_t rank, uint32_t d) {
    const int32_t sign = 1 << (sim_corner_bits(rank) - 1);
    return ((int32_t)get_bits(bytes, corner_bits(first, rank), d) ^ sign) - sign;
}

ptx_type sim_element_type(sim_map_type type) {
    static const ptx_type types[SIM_MAP_TYPE_COUNT] = {
        [SIM_MAP_U8] = PTX_U8,       [SIM_MAP_U16] = PTX_U16,   [SIM_MAP_U32] = PTX_U32,
        [SIM_MAP_S32] = PTX_S32,     [SIM_MAP_U64] = PTX_U64,   [SIM_MAP_S64] = PTX_S64,
        [SIM_MAP_F16] = PTX_F16,     [SIM_MAP_F32] = PTX_F32,   [SIM_MAP_F32_FTZ] = PTX_F32,
        [SIM_MAP_F64] = PTX_F64,     [SIM_MAP_BF16] = PTX_BF16, [SIM_MAP_TF32] = PTX_F32,
        [SIM_MAP_TF32_FTZ] = PTX_F32};
    return types[type];
}

static void read_dimensions(const uint8_t *bytes, sim_tensor_map *map) {
    for (uint32_t d = 0; d < map->rank; d++) {
        map->extents[d] = get(bytes, SIM_MAP_EXTENT, d);
        map->box[d] = (uint32_t)get(bytes, SIM_MAP_BOX, d);
        map->steps[d] = (uint32_t)get(bytes, SIM_MAP_STEP, d);
    }
    for (uint32_t d = 1; d < map->rank; d++) {
        const uint64_t top = get_bits(bytes, stride_tops, d - 1) << fields[SIM_MAP_STRIDE].count;
        map->strides[d] = (top | get(bytes, SIM_MAP_STRIDE, d - 1)) * SIM_UNIT_BYTES;
    }
    if (!map->is_im2col)
        return;
    map->pixels = (uint32_t)get(bytes, SIM_MAP_PIXELS, 0);
    for (uint32_t d = 1; d < map->rank - 1; d++) {
        map->lower[d] = get_corner(bytes, LOWER_CORNER_BIT, map->rank, d - 1);
        map->upper[d] = get_corner(bytes, UPPER_CORNER_BIT, map->rank, d - 1);
    }
}

const char *sim_read_map(const uint8_t *bytes, sim_tensor_map *map) {
    const uint64_t interleave = get(bytes, SIM_MAP_INTERLEAVE, 0);
    *map = (sim_tensor_map){.address = get(bytes, SIM_MAP_ADDRESS, 0),
                            .rank = (uint32_t)get(bytes, SIM_MAP_LAST_DIMENSION, 0) + 1,
                            .type = (sim_map_type)get(bytes, SIM_MAP_TYPE, 0),
                            .span = SIM_UNIT_BYTES << get(bytes, SIM_MAP_SWIZZLE, 0),
                            .is_interleaved = interleave != CUDA_TENSOR_MAP_INTERLEAVE_NONE,
                            .fills_with_nan = get(bytes, SIM_MAP_FILL, 0),
                            .is_im2col = get(bytes, SIM_MAP_IS_IM2COL, 0)};
    const bool is_f32 = map->type == SIM_MAP_F32 || map->type == SIM_MAP_F32_FTZ;
    if (is_f32 && get_bits(bytes, rounds_to_tf32, 0))
        map->type += TF32_AFTER_F32;
    if (map->rank > SIM_MAP_RANK || map->type >= SIM_MAP_TYPE_COUNT ||
        interleave > CUDA_TENSOR_MAP_INTERLEAVE_32B)
        return "its rank, type or interleave does not exist";
    if (map->rank < SIM_LEAST_PIXEL_RANK && (map->is_im2col || map->is_interleaved))
        return "it has too few dimensions for im2col or for an interleave";
    const uint64_t size = ptx_types[sim_element_type(map->type)].size;
    map->strides[0] = map->is_interleaved ? interleave * SIM_UNIT_BYTES : size;
    read_dimensions(bytes, map);
    if (!map->is_interleaved)
        map->steps[0] = 1;
    else if (!map->is_im2col) /* this dimension counts slices of channels, and a copy takes one */
        map->box[map->rank - 2] = 1;
    const uint64_t row_bytes = map->box[0] * map->strides[0];
    if (row_bytes % SIM_UNIT_BYTES)
        return "a row of its box is not a multiple of 16 bytes";
    if (!map->is_interleaved && map->span > SIM_UNIT_BYTES && row_bytes > map->span)
        return "a row of its box is longer than its swizzle";
    return map->address % SIM_UNIT_BYTES ? "its address is not a multiple of 16" : NULL;
}
