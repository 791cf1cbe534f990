/* A factor of wgmma in shared memory, as a matrix descriptor lays it out. */
#ifndef GS_SIM_HOPPER_SHARED_MATRIX_H
#define GS_SIM_HOPPER_SHARED_MATRIX_H

#include "sim/hopper/wgmma.h"

/* Offsets are from the start of the block's shared memory. */
typedef struct sim_shared_matrix {
    uint32_t start;
    uint32_t leading, stride; /* PTX's "leading" and "stride dimension byte offset" */
    uint32_t span;            /* of the swizzle, in bytes; one unit if there is none */
    uint32_t base_offset; /* the 128 bytes of the swizzle's period at which its pattern starts */
    bool is_transposed;

    /* The part that one warp uses. */
    uint32_t first_line, line_count, line_bytes;

    const sim_variable *variable; /* that `start` is in, or else the nearest before it */
} sim_shared_matrix;

/* The running warp's part of the factor that the descriptor describes. */
sim_shared_matrix sim_read_descriptor(const sim_warp *w, const sim_wgmma *detail, sim_factor factor,
                                      uint64_t descriptor);

/* The generic address of a byte of one of the part's lines. */
uint64_t sim_matrix_address(const sim_shared_matrix *m, uint32_t line, uint32_t byte);

/* Adds all its bytes to what the operation reads. With no observers, that only serves to find stray
 * ones, and it may add none. */
void sim_add_matrix_reads(const sim_shared_matrix *m, sim_async *operation);

/* Where the elements of a factor go: element k of a line goes to [line * line_step + k * k_step].
 */
typedef struct sim_element_array {
    uint32_t *elements;
    uint32_t line_step, k_step;
    uint32_t element_bits;
} sim_element_array;

/* Unpacks `size` bytes, from byte `first` of a line on. */
void sim_unpack_line(const sim_element_array *to, uint32_t line, uint32_t first, const void *bytes,
                     uint32_t size);

/* Reads all its elements. Those outside its variable are zero. */
void sim_load_matrix(const sim_shared_matrix *m, const sim_block *block,
                     const sim_element_array *to);

#endif
