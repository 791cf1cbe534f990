/* The table of traits, and the traits that depend on an instruction's types and modifiers. */
#include "sim/code.h"

#define TRAITS(name, its_flow, its_propagation, its_category, ...)                                 \
    [OP_##name] = {.flow = SIM_##its_flow,                                                         \
                   .propagation = SIM_##its_propagation,                                           \
                   .category = SIM_AS_##its_category,                                              \
                   __VA_ARGS__},

_Static_assert(OP_COUNT <= UINT8_MAX + 1, "an instruction keeps its operation in a byte");

const sim_traits sim_operation_traits[OP_COUNT] = {SIM_OPERATIONS(TRAITS)};

sim_propagation sim_propagation_of(const sim_instruction *i) {
    const sim_propagation usual = sim_traits_of(i)->propagation;
    if (usual != SIM_CARRIES_UP && usual != SIM_KEEPS_FIRST)
        return usual;
    /* Rounding, saturating and taking a product's upper half all let a byte affect lower ones. */
    const bool is_real =
        ptx_types[i->type].kind == PTX_KIND_REAL || ptx_types[i->other_type].kind == PTX_KIND_REAL;
    return is_real || sim_has(i, MOD_sat) || sim_has(i, MOD_hi) ? SIM_MIXES : usual;
}
