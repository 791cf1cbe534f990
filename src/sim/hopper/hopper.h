/* What the files of Hopper's instructions share, and what the decoder calls. */
#ifndef GS_SIM_HOPPER_HOPPER_H
#define GS_SIM_HOPPER_HOPPER_H

#include "sim/isa/require.h"

/* ---- decoding.c: for the forms' `decode` ---- */

/* Refuses the instruction unless the module is for sm_90a itself, or with `allows_later`, for a
 * later target with a suffix. */
void sim_need_specific(sim_decoder *d, bool allows_later);

/* The operands of the instruction that is being read, which a `decode` takes one by one. */
typedef struct sim_operand_list {
    sim_decoder *d;
    uint32_t taken;
} sim_operand_list;

/* Refuses the instruction if there is none left. */
const ptx_operand *sim_take_operand(sim_operand_list *list);

/* Takes an operand that must be an integer from `least` to `most`. `name` is for the refusal. */
int64_t sim_take_number(sim_operand_list *list, const char *name, int64_t least, int64_t most);

/* Takes a value of that type and appends it to the sources. Returns its index there. */
uint16_t sim_take_source(sim_operand_list *list, sim_instruction *i, ptx_type type);

/* Takes an address in square brackets, as sim_decode_address does. */
sim_address sim_take_address(sim_operand_list *list, sim_instruction *i, ptx_space space);

/* Refuses the instruction if it has more operands. */
void sim_end_operands(const sim_operand_list *list);

/* Gives `i` a predicate as its result, which is false in lanes that its guard leaves out. */
sim_operand sim_add_flag(sim_decoder *d, sim_instruction *i);

/* ---- product.c: the handlers of wgmma ---- */

sim_handler sim_fence_products, sim_issue_product, sim_commit_products, sim_wait_for_products;

/* ---- accumulators.c: two steps of a function's decoding ---- */

/* Before registers are compacted: finds those that a wgmma uses. */
void sim_find_accumulators(sim_decoder *d);

/* Once the instructions have their handlers: changes those that move accumulators. */
void sim_watch_accumulators(sim_decoder *d);

/* ---- The forms of wgmma.c and tensor_copy.c that other files carry out ---- */

/* register_pool.c: setmaxnreg */
sim_handler sim_set_register_limit;
void sim_decode_register_limit(sim_decoder *d, sim_instruction *i, const ptx_instruction *text);

/* tensor_copy.c: faults unless a tensor map may be at that generic address. */
void sim_check_map_address(sim_warp *w, uint32_t lane, uint64_t address);

/* map_update.c: tensormap.replace and tensormap.cp_fenceproxy */
sim_handler sim_replace_in_map, sim_publish_map;
void sim_decode_replacement(sim_decoder *d, sim_instruction *i, const ptx_instruction *text);
void sim_decode_publication(sim_decoder *d, sim_instruction *i, const ptx_instruction *text);

#endif
