/* How a tensor core reads the elements of its matrices. */
#ifndef GS_SIM_TENSOR_ELEMENT_H
#define GS_SIM_TENSOR_ELEMENT_H

#include "sim/isa/format.h"

/* A floating-point format. A *magnitude* is an element's exponent and fraction, without its sign
 * and without the bits that are ignored. */
typedef struct sim_element_format {
    int sign_position;
    int ignored_bits; /* the lowest: a tf32 comes as an f32, and is cut and not rounded */
    int fraction_bits;
    int bias;
    uint32_t largest; /* the magnitude of the largest finite number */
} sim_element_format;

SIM_INLINE sim_element_format sim_element_format_of(ptx_type type) {
    const ptx_type stored = type == PTX_TF32 ? PTX_F32 : type;
    const int ignored_bits = type == PTX_TF32 ? SIM_TF32_IGNORED_BITS : 0;
    return (sim_element_format){.sign_position = sim_bits(stored) - 1,
                                .ignored_bits = ignored_bits,
                                .fraction_bits = sim_fraction_bits(stored) - ignored_bits,
                                .bias = sim_bias(stored),
                                .largest = (uint32_t)sim_largest(stored) >> ignored_bits};
}

/* The value of an integer element, which is in the word's lowest bits. */
SIM_INLINE int32_t sim_integer_element(uint32_t word, ptx_type type) {
    const int shift = 32 - ptx_element_bits(type);
    return sim_is_signed(type) ? (int32_t)(word << shift) >> shift
                               : (int32_t)(word << shift >> shift);
}

/* The largest exponent of a block counts as at least this. */
enum { SIM_LEAST_ALIGNMENT = -133 };

#endif
