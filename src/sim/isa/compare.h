/* The definitions of a comparison and a selection, for compare.c and for fast/. */
#ifndef GS_SIM_ISA_COMPARE_H
#define GS_SIM_ISA_COMPARE_H

#include "sim/isa/bits.h"
#include "sim/isa/format.h"

/* Whether the instruction's comparison holds between two scalars of that type. */
SIM_INLINE bool sim_holds(const sim_instruction *i, uint64_t a, uint64_t b, ptx_type type) {
    uint32_t less = sim_all_if(sim_is_less(a, b, type));
    uint32_t equal = sim_all_if(sim_bits(type) <= 32 ? (uint32_t)a == (uint32_t)b : a == b);
    uint32_t greater = ~(less | equal);
    uint32_t unordered = 0;
    if (sim_is_real(type)) {
        const double x = sim_source_value(i, a, type);
        const double y = sim_source_value(i, b, type);
        less = sim_all_if(x < y);
        equal = sim_all_if(x == y);
        greater = sim_all_if(x > y);
        unordered = ~(less | equal | greater);
    }
    const uint32_t accepted = i->comparison;
    return (less & (accepted & SIM_LESS)) | (equal & (accepted & SIM_EQUAL)) |
           (greater & (accepted & SIM_GREATER)) | (unordered & (accepted & SIM_UNORDERED));
}

/* setp at its simplest: with two scalar sources and one result. */
SIM_INLINE uint64_t sim_compare(const sim_instruction *i, const uint64_t *x) {
    return sim_holds(i, x[0], x[1], i->type);
}

/* selp: a if the predicate c is true, and otherwise b. */
SIM_INLINE uint64_t sim_select(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[2] ? x[0] : x[1];
}

#endif
