/* What the warp-level matrix instructions do with their registers, for handlers and observers.
 *
 * A *fragment* is a matrix that is spread over some registers of all 32 lanes. Its *slots* are the
 * places for elements: those of the first register in lane 0, from the low bits up, then those of
 * that register in lane 1, and so on. That is the order in which they lie in the registers' rows.
 * A register has 4 bytes, or 8 if it holds an f64. */
#ifndef GS_SIM_TENSOR_FRAGMENT_H
#define GS_SIM_TENSOR_FRAGMENT_H

#include "sim/state.h"
#include "sim/tensor/product.h"

enum {
    SIM_NO_ELEMENT = UINT16_MAX, /* in a slot that the instruction ignores */
    SIM_QUAD_PAIRS = 4,          /* the products that mma.m8n8k4 makes on f16 */
    SIM_FRAGMENT_REGISTERS = 8,  /* at most */
    SIM_FRAGMENT_BYTES = SIM_FRAGMENT_REGISTERS * SIM_LANES * 4
};

/* Whether a fragment consists of the patches that patch.h moves, and what their lines are. */
typedef enum sim_patches {
    SIM_NO_PATCHES,
    SIM_PATCHES_OF_ROWS,
    SIM_PATCHES_OF_COLUMNS
} sim_patches;

typedef struct sim_fragment {
    uint16_t rows, columns;
    uint8_t element_bits;
    uint8_t patches; /* a sim_patches */
    uint8_t register_count;
    uint8_t first_register;   /* an index into the instruction's sources, or for D, its results */
    const uint16_t *elements; /* for each slot: row * columns + column, or SIM_NO_ELEMENT */
} sim_fragment;

static inline int sim_register_bytes(const sim_fragment *f) {
    return f->element_bits == 64 ? 8 : 4;
}

static inline int sim_slots_in_register(const sim_fragment *f) {
    return 8 * sim_register_bytes(f) / f->element_bits;
}

/* The element that a byte of a lane's register belongs to, or SIM_NO_ELEMENT. If the byte has
 * several, this is the first. The others are in the same row of A, or the same column of B. */
static inline uint16_t sim_element_at(const sim_fragment *f, int reg, int lane, int byte) {
    const int offset = (reg * SIM_LANES + lane) * sim_register_bytes(f) + byte;
    return f->elements[offset * 8 / f->element_bits];
}

/* ---- OP_MMA: mma, mma.sp and wmma.mma ---- */

/* An element of D depends on the same element of C, on its row of A and of the metadata, and on
 * its column of B. mma.m8n8k4 on f16 makes four products at once. Their matrices are then stacked,
 * so that each quarter of the rows of A, C and D goes with that quarter of the rows of B. */
typedef struct sim_mma {
    sim_fragment a, b, c, d;
    sim_fragment metadata;  /* of a sparse A, in groups of 4 bits; otherwise it has no register */
    uint8_t product_count;  /* 1 or 4 */
    uint32_t multiply_adds; /* for the warp. The zeros that a sparse A leaves out do not count. */
    uint8_t c_type, d_type; /* they may differ from the product's `sum_type` */
    sim_product product;
} sim_mma;

/* The stored elements of a sparse A that one group of the metadata is for. */
static inline int sim_elements_in_group(ptx_type type) {
    if (type == PTX_TF32)
        return 1;
    return ptx_element_bits(type) < 8 ? 4 : 2;
}

static inline const sim_mma *sim_mma_of(const sim_instruction *i) {
    return i->detail;
}

/* ---- OP_LDMATRIX, OP_STMATRIX, OP_MOVMATRIX, OP_WMMA_LOAD and OP_WMMA_STORE ---- */

/* These only move bytes, between the registers of a fragment and an *image*.
 *
 * Observers see a load or a store as `access_count` ordinary accesses in a row, each with the
 * instruction's `size`, `space` and `access`. The image is their bytes end to end: lane l of access
 * k has those from (k * 32 + l) * size on. A lane there only stands for a row of the matrix, or a
 * piece of one. Its bytes go to other lanes' registers, so it is the whole warp that makes the
 * access. The image of movmatrix is its source's row. */
typedef struct sim_matrix_move {
    uint8_t register_count; /* a load's results, or a store's sources from the second on */
    uint8_t register_bytes;
    uint8_t access_count; /* 0 for movmatrix */
    uint8_t unit;         /* the bytes that stay together: 1, 2, 4 or 8 */
    uint32_t lanes;       /* the mask of each access */

    /* For each unit of the registers' rows, in order, its offset in the image. Two units of a load
     * may have the same. */
    const uint16_t *offsets;

    /* Of wmma: a *line* is a row of the matrix in memory, or a column if it is stored by columns.
     * The stride, in elements, is the instruction's last source. */
    uint8_t line_count, line_bytes, element_bits;
} sim_matrix_move;

static inline const sim_matrix_move *sim_matrix_move_of(const sim_instruction *i) {
    return i->detail;
}

/* Where in the image a byte of a lane's register comes from, or goes to. */
static inline int sim_image_offset(const sim_matrix_move *move, int reg, int lane, int byte) {
    const int offset = (reg * SIM_LANES + lane) * move->register_bytes + byte;
    return move->offsets[offset / move->unit] + offset % move->unit;
}

#endif
