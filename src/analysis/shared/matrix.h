/* What the tools need to know of the instructions that a whole warp runs on matrices. */
#ifndef GS_ANALYSIS_SHARED_MATRIX_H
#define GS_ANALYSIS_SHARED_MATRIX_H

#include "sim/access.h"
#include "sim/tensor/fragment.h"

/* Whether it is ldmatrix, stmatrix, wmma.load or wmma.store. A lane of such an access stands for a
 * row of a matrix, whose bytes are in the registers of other lanes. */
static inline bool ana_is_matrix_access(const sim_instruction *i) {
    return i->access && i->flow == SIM_WHOLE_WARP;
}

/* Lanes may come to an instruction for the whole warp in several groups, each with an `instruction`
 * event. This says whether those of `mask` are the last, so that it is about to run. */
bool ana_completes_warp(const sim_warp *w, const sim_instruction *i, uint32_t mask);

/* The column of an element of B or D. If the instruction makes several products, the columns are
 * numbered through all of them. */
static inline unsigned ana_column_of(const sim_mma *mma, const sim_fragment *f, unsigned element) {
    const unsigned product = element / f->columns * mma->product_count / f->rows;
    return product * f->columns + element % f->columns;
}

/* Some bytes of a lane's register, and where a matrix access has them in memory. */
typedef struct ana_matrix_unit {
    sim_operand operand; /* the register */
    uint32_t lane;
    unsigned byte, size; /* within the register */
    uint32_t row;        /* the lane of the access that stands for those bytes */
    uint64_t address;
} ana_matrix_unit;

/* A walk over the units that some lanes of a matrix access stand for. */
typedef struct ana_matrix_walk {
    const sim_access *access;
    uint32_t rows;   /* those lanes */
    int part;        /* which of the instruction's accesses it is */
    int next_offset; /* among the bytes of the registers' rows */
} ana_matrix_walk;

ana_matrix_walk ana_walk_matrix(const sim_warp *w, const sim_access *a, uint32_t rows);

/* Finds the next unit, in the order of registers and then of lanes. False after the last. */
bool ana_next_unit(ana_matrix_walk *walk, ana_matrix_unit *unit);

#endif
