/* What lockstep asks of fast/: handlers that sweep over the rows of several warps. */
#ifndef GS_SIM_LOCKSTEP_SWEEP_H
#define GS_SIM_LOCKSTEP_SWEEP_H

#include "sim/access.h"

/* One operand's row in each warp of a block. If all warps have the same row, `stride` is 0. */
typedef struct sim_rows {
    char *first;
    size_t stride;
} sim_rows;

SIM_INLINE void *sim_row_of_warp(sim_rows rows, uint32_t warp) {
    return rows.first + warp * rows.stride;
}

/* The threads that a sweep is for. */
typedef struct sim_sweep {
    uint32_t warps;        /* a bit for each warp to run */
    const uint32_t *masks; /* each one's lanes; NULL if all lanes of the result may be written */
} sim_sweep;

SIM_INLINE uint32_t sim_mask_in_sweep(sim_sweep sweep, uint32_t warp) {
    return sweep.masks ? sweep.masks[warp] : SIM_ALL_LANES;
}

/* The rows of an instruction's result and sources. */
typedef struct sim_swept {
    const sim_rows *result;
    const sim_rows *sources[SIM_FIRST_SOURCES];
} sim_swept;

/* Does what the instruction's handler would for each warp. */
typedef void sim_sweeper(const sim_instruction *i, const sim_swept *rows, sim_sweep sweep);

/* The same for a div or a rem of 32-bit integers, by a divisor that is not 0. */
typedef void sim_divider(const sim_instruction *i, const sim_swept *rows, sim_sweep sweep,
                         uint32_t divisor);

/* The narrowest run of lanes that a mover takes. */
enum { SIM_LEAST_RUN = 4 };

/* Moves one element of each thread's access between memory and the rows of `operand`. `offset` is
 * the element's, within a vector. */
typedef void sim_mover(const sim_block_access *access, sim_operand operand, sim_rows rows,
                       uint32_t offset);

/* A load whose lanes are most likely all in one region, which is not local memory. The region's
 * start is aligned for the load, and its size fits in 32 bits. */
typedef struct sim_gather {
    const sim_instruction *instruction;
    sim_region region;
    uint32_t warps;
    const uint32_t *masks; /* by warp */

    /* A row for each warp that has been located, in order. An idle lane's is in the region too. */
    _Alignas(SIM_ROW_ALIGNMENT) uint32_t offsets[SIM_LANES * SIM_LANES];
} sim_gather;

/* The indices that lead into a gather's region, and where they lead. */
typedef struct sim_index_range {
    uint32_t least, spread; /* an index is in it if, less `least`, it is at most `spread` */
    uint32_t least_offset, scale;
} sim_index_range;

typedef struct sim_gatherer {
    /* Locates warps by their generic addresses, and returns those. It leaves out a warp with a
     * stray lane, and one whose addresses look uniform or consecutive. */
    uint32_t (*locate)(sim_gather *g, sim_rows addresses);

    /* Locates all the warps by their indices. False if some lane's is not in the range. */
    bool (*locate_by_indices)(sim_gather *g, sim_rows indices, sim_index_range range);

    /* Reads one element of each lane's vector, for the warps that have been located. */
    void (*read)(const sim_gather *g, uint32_t warps, int element, sim_rows result);
} sim_gatherer;

/* The rest of lockstep's vector code, for one instruction set. */
typedef struct sim_sweeps {
    /* Writes a formula to the rows of the block's first `warp_count` warps. */
    void (*write_formula)(const sim_layout *layout, const sim_formula *formula, sim_rows rows,
                          uint32_t width, uint32_t warp_count);

    /* A shuffle in which all 32 lanes take part, with those values of its sources b and c. Returns
     * the lanes whose source is in range. */
    uint32_t (*shuffle)(const sim_instruction *i, const sim_swept *rows, uint32_t warps, uint32_t b,
                        uint32_t c);

    sim_divider *divide;

    /* By the size of an element. */
    sim_mover *loads[sizeof(uint64_t) + 1], *stores[sizeof(uint64_t) + 1];
} sim_sweeps;

#endif
