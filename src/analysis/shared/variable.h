/* The names, types and shapes that the source gives to memory.
 *
 * A variable is described by debug information. An allocation has no name of its own, so it takes
 * that of the kernel's argument that points into it. */
#ifndef GS_ANALYSIS_SHARED_VARIABLE_H
#define GS_ANALYSIS_SHARED_VARIABLE_H

#include "analysis/shared/call_stack.h"

/* How a symbol of the launched kernel's module was declared, or NULL if that is not known. The
 * symbol may be NULL. */
const ptx_declared *ana_declared_as(ana_sources *sources, const sim_launch *launch,
                                    const char *symbol);

/* The value of an argument that is as wide as a pointer, or 0 for any other. */
uint64_t ana_wide_argument(const sim_launch *launch, const gsim_parameter *parameter);

/* Numba passes an array as a pointer, followed by its extents and then its strides. If `pointer` is
 * such a parameter, and the array is packed in C order, this returns a copy of `declared` that has
 * the array's shape. Otherwise it returns `declared`, which may be NULL. */
const ptx_declared *ana_shape_of(ana_heap *heap, const sim_launch *launch,
                                 const gsim_parameter *pointer, const ptx_declared *declared);

typedef struct ana_argument {
    const char *name;             /* such as "out", or "argument 2" if it is not known */
    uint64_t pointer;             /* its value */
    const ptx_declared *declared; /* or NULL */
} ana_argument;

/* Finds the argument by which a kernel most likely came to an address in or near an allocation. Of
 * the arguments that point into the allocation, the first is taken, unless a later one points
 * further on and not past the address. False if no argument points into it. */
bool ana_argument_for(ana_sources *sources, const sim_launch *launch, sim_extent allocation,
                      uint64_t address, ana_argument *found);

#endif
