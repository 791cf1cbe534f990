/* For a form's `decode` that reads its own operands. Each of these refuses the instruction that is
 * being read, unless it is as the function wants. */
#ifndef GS_SIM_ISA_REQUIRE_H
#define GS_SIM_ISA_REQUIRE_H

#include "sim/decode/decoder.h"

/* The compute capabilities that brought new instructions. */
enum { SIM_AMPERE = 80, SIM_HOPPER = 90 };

/* The module's target is at least that. */
void sim_require_target(sim_decoder *d, int capability);

/* Each is the whole `decode` of a form that needs only the target. */
void sim_decode_for_ampere(sim_decoder *d, sim_instruction *i, const ptx_instruction *text);
void sim_decode_for_hopper(sim_decoder *d, sim_instruction *i, const ptx_instruction *text);

void sim_require_operands(sim_decoder *d, uint32_t least, uint32_t most);

/* The operand with that index is an address in square brackets. This appends its source. */
sim_address sim_decode_bracketed(sim_decoder *d, sim_instruction *i, uint32_t index,
                                 ptx_space space);

/* The operand with that index is an integer constant. */
uint64_t sim_decode_number(sim_decoder *d, uint32_t index);

/* 1 if the opcode has .L2::cache_hint, and otherwise 0. Its last operand is then a cache policy.
 * That says only how long bytes stay in a cache, so it is never read. */
uint32_t sim_count_policies(sim_decoder *d);

/* For a form that has read a cache policy as an optional last source, after `count` others. */
void sim_drop_policy(sim_decoder *d, sim_instruction *i, uint32_t count);

#endif
