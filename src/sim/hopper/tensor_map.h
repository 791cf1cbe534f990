/* A tensor map: 128 bytes that describe a tensor in global memory, and the *box* of it that one
 * tensor copy moves.
 *
 * NVIDIA calls the bytes opaque, but kernels build maps from zeros with tensormap.replace, and
 * CUTLASS edits a bit by hand. So they are laid out as on an H100. Dimension 0 is the innermost. */
#ifndef GS_SIM_HOPPER_TENSOR_MAP_H
#define GS_SIM_HOPPER_TENSOR_MAP_H

#include "base/cuda_tensor_constants.h"
#include "sim/code.h"

enum {
    SIM_MAP_BYTES = 128,
    SIM_MAP_ALIGNMENT = 64,
    SIM_MAP_RANK = 5,        /* at most */
    SIM_LEAST_PIXEL_RANK = 3 /* of an im2col map, and of one that is interleaved */
};

/* The types of elements, as tensormap.replace numbers them. */
typedef enum sim_map_type {
    SIM_MAP_U8,
    SIM_MAP_U16,
    SIM_MAP_U32,
    SIM_MAP_S32,
    SIM_MAP_U64,
    SIM_MAP_S64,
    SIM_MAP_F16,
    SIM_MAP_F32,
    SIM_MAP_F32_FTZ,
    SIM_MAP_F64,
    SIM_MAP_BF16,
    SIM_MAP_TF32,
    SIM_MAP_TF32_FTZ,
    SIM_MAP_TYPE_COUNT
} sim_map_type;

/* A field has a value, or one for each dimension. */
typedef enum sim_map_field {
    SIM_MAP_ADDRESS,
    SIM_MAP_IS_IM2COL,
    SIM_MAP_LAST_DIMENSION, /* the rank less one */
    SIM_MAP_TYPE,
    SIM_MAP_INTERLEAVE, /* this and the next three have the values of the driver's constants */
    SIM_MAP_SWIZZLE,
    SIM_MAP_FILL,
    SIM_MAP_PROMOTION,
    SIM_MAP_EXTENT,
    SIM_MAP_STRIDE, /* in bytes; number d is that of dimension d + 1 */
    SIM_MAP_BOX,
    SIM_MAP_STEP,
    SIM_MAP_PIXELS,
    SIM_MAP_BOX_BYTES, /* the driver sets this and the next, but a copy does not use them */
    SIM_MAP_PERIOD,
    SIM_MAP_FIELD_COUNT
} sim_map_field;

/* Keeps as many of the value's bits as the field has. */
void sim_set_map_field(uint8_t *bytes, sim_map_field field, uint32_t dimension, uint64_t value);

/* Sets the corners of an im2col map, whose rank must have been set. */
void sim_set_map_corners(uint8_t *bytes, const int *lower, const int *upper);

/* The bits that each of those has. */
static inline uint32_t sim_corner_bits(uint32_t rank) {
    return 16 / (rank - 2);
}

ptx_type sim_element_type(sim_map_type type);

typedef struct sim_tensor_map {
    uint64_t address;
    uint32_t rank;
    sim_map_type type;
    uint64_t extents[SIM_MAP_RANK];
    uint64_t strides[SIM_MAP_RANK]; /* the first is an element's size, or the interleave */
    uint32_t box[SIM_MAP_RANK], steps[SIM_MAP_RANK];
    uint32_t span; /* of the swizzle: see swizzle.h */
    bool is_interleaved;
    bool fills_with_nan;

    /* In an im2col map, box[0] counts channels. A copy takes `pixels` rows of those, going through
     * the middle dimensions from `lower` to the extent plus `upper`. */
    bool is_im2col;
    uint32_t pixels;
    int32_t lower[SIM_MAP_RANK], upper[SIM_MAP_RANK];
} sim_tensor_map;

/* Takes the bytes apart. If they are no valid map, it returns why not, and otherwise NULL. */
const char *sim_read_map(const uint8_t *bytes, sim_tensor_map *map);

#endif
