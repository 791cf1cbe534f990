/* Converting between generic addresses and those of a state space, and asking which space a generic
 * address is in. Shared, local and parameter space each have a *window*: a range of the generic
 * addresses. The addresses of global and constant space are generic already. */
#include "sim/decode/decoder.h"
#include "sim/isa/integer.h"

/* cvta adds the generic address at which the space starts, and cvta.to subtracts it. That number
 * becomes the second source of an addition. */
static void add_window(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    const uint64_t window = sim_window(i->space);
    (void)text;
    sim_append(d, i, sim_constant(d, sim_has(i, MOD_to) ? 0 - window : window, PTX_U64),
               SIM_SOURCE);
}

/* Constant memory has no window of its own, so the address's allocation is looked up. */
static bool is_in_space(gsim_device *device, uint64_t address, ptx_space space) {
    const uint64_t window = sim_window_of(address);
    if (space == PTX_GLOBAL)
        return window != SIM_SHARED_WINDOW && window != SIM_LOCAL_WINDOW;
    if (space != PTX_CONST)
        return window == sim_window(space);
    sim_allocation *found = sim_allocation_at(device, address);
    const bool is_constant = found && found->is_constant;
    sim_allocation_release(found);
    return is_constant;
}

/* The window of .shared::cta is only the running block's part of that of .shared::cluster. */
static bool is_in_other_block(const sim_warp *w, const sim_instruction *i, uint64_t address) {
    return i->space == PTX_SHARED && !sim_has(i, MOD_SHARED_CLUSTER) &&
           sim_owner_of(w->block, (uint32_t)address) != w->block;
}

/* isspacep */
static void test_space(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t addresses[SIM_LANES];
    uint32_t inside = 0;
    sim_get(w, i->sources[0], addresses);
    SIM_EACH_LANE(lane, mask)
        if (is_in_space(sim_device_of(w), addresses[lane], i->space) &&
            !is_in_other_block(w, i, addresses[lane]))
            inside |= 1U << lane;
    sim_set_predicate(w, i->results[0], inside, mask);
}

#define SPACES "(global const shared shared::cta shared::cluster local param param::entry)"

const sim_form sim_space_forms[] = {
    SIM_FORM(OP_CVTA, "cvta", "u64", "[to] " SPACES, "T = T", .lane = sim_add,
             .decode = add_window),
    SIM_FORM(OP_OTHER, "isspacep", "", SPACES, "pred = u64", .run = test_space),
    {0}};
