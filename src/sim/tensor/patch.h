/* Moving a patch of 8 x 8 elements between registers and a matrix, four lanes at a time.
 *
 * Each *quad* of four lanes has one line of the patch, and each lane two neighbours in that line.
 * Elements of 16 bits share a register, and those of 32 are in two. That is the layout of all
 * accumulators but f64, and of factors of 16 bits. The matrix has a word for each element, as in
 * sim_tiles, and `pitch` words from one row to the next. */
#ifndef GS_SIM_TENSOR_PATCH_H
#define GS_SIM_TENSOR_PATCH_H

#include "sim/state.h"

enum { SIM_QUAD = 4, SIM_PATCH_LINES = 8 };

typedef uint32_t sim_quad __attribute__((vector_size(4 * SIM_QUAD), aligned(1), may_alias));

/* Each of these takes two words from each of its arguments. */
SIM_INLINE sim_quad sim_interleave_low(sim_quad a, sim_quad b) {
    return (sim_quad){a[0], b[0], a[1], b[1]};
}

SIM_INLINE sim_quad sim_interleave_high(sim_quad a, sim_quad b) {
    return (sim_quad){a[2], b[2], a[3], b[3]};
}

SIM_INLINE sim_quad sim_even_words(sim_quad a, sim_quad b) {
    return (sim_quad){a[0], a[2], b[0], b[2]};
}

SIM_INLINE sim_quad sim_odd_words(sim_quad a, sim_quad b) {
    return (sim_quad){a[1], a[3], b[1], b[3]};
}

/* Writes four lines of four words each as four neighbouring columns. `bits`, the size of the
 * elements in those words, is a constant. */
SIM_INLINE void sim_unpack_columns(uint32_t *matrix, size_t pitch, const sim_quad *lines,
                                   int bits) {
    const sim_quad low[] = {sim_interleave_low(lines[0], lines[2]),
                            sim_interleave_low(lines[1], lines[3])};
    const sim_quad high[] = {sim_interleave_high(lines[0], lines[2]),
                             sim_interleave_high(lines[1], lines[3])};
    const sim_quad rows[] = {
        sim_interleave_low(low[0], low[1]), sim_interleave_high(low[0], low[1]),
        sim_interleave_low(high[0], high[1]), sim_interleave_high(high[0], high[1])};
    for (int word = 0; word < SIM_QUAD; word++) {
        for (int bit = 0; bit < 32; bit += bits) {
            *(sim_quad *)matrix = rows[word] >> bit;
            matrix += pitch;
        }
    }
}

/* For a patch whose lines are rows. `second` is NULL if the elements have 16 bits. */
SIM_INLINE void sim_gather_patch(uint32_t *matrix, size_t pitch, const sim_quad *first,
                                 const sim_quad *second) {
    for (int line = 0; line < SIM_PATCH_LINES; line++) {
        const sim_quad even = first[line];
        const sim_quad odd = second ? second[line] : even >> 16;
        sim_quad *row = (sim_quad *)(matrix + line * pitch);
        row[0] = sim_interleave_low(even, odd);
        row[1] = sim_interleave_high(even, odd);
    }
}

/* The reverse, for all 32 lanes. */
SIM_INLINE void sim_spread_patch(const uint32_t *matrix, size_t pitch, sim_quad *first,
                                 sim_quad *second) {
    for (int line = 0; line < SIM_PATCH_LINES; line++) {
        const sim_quad *row = (const sim_quad *)(matrix + line * pitch);
        const sim_quad even = sim_even_words(row[0], row[1]);
        const sim_quad odd = sim_odd_words(row[0], row[1]);
        if (second) {
            first[line] = even;
            second[line] = odd;
        } else {
            first[line] = (even & UINT16_MAX) | odd << 16;
        }
    }
}

/* For a patch of 16-bit elements whose lines are columns. */
SIM_INLINE void sim_gather_patch_by_columns(uint32_t *matrix, size_t pitch, const sim_quad *lines) {
    for (int line = 0; line < SIM_PATCH_LINES; line += SIM_QUAD)
        sim_unpack_columns(matrix + line, pitch, lines + line, 16);
}

#endif
