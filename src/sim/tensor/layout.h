/* Which lane and register holds each element of a matrix, and the decoding that the matrix
 * instructions share. */
#ifndef GS_SIM_TENSOR_LAYOUT_H
#define GS_SIM_TENSOR_LAYOUT_H

#include "sim/isa/require.h"
#include "sim/tensor/fragment.h"

/* C stands for D too. */
typedef enum sim_matrix { SIM_MATRIX_A, SIM_MATRIX_B, SIM_MATRIX_C } sim_matrix;

/* The fragment of a matrix of mma or wmma, with each element once. */
sim_fragment sim_lay_out_matrix(sim_decoder *d, sim_matrix which, sim_matrix_shape shape,
                                ptx_type type);

/* The same for the four products of mma.m8n8k4 on f16. `is_by_rows` is .row, for A or B. */
sim_fragment sim_lay_out_quad_pairs(sim_decoder *d, sim_matrix which, ptx_type type,
                                    bool is_by_rows);

/* The metadata of a sparse A that stores `k` elements of each row. It refuses a bad selector. */
sim_fragment sim_lay_out_metadata(sim_decoder *d, int k, ptx_type type, uint64_t selector);

/* The registers that an instruction names for a fragment. wmma has eight for A or B of f16, however
 * few it needs: a load repeats the elements, and a product ignores the repeats. */
int sim_wmma_registers(const sim_fragment *f, sim_matrix which, ptx_type type);

/* ---- Decoding (decode.c) ---- */

/* Reads the `count` registers of a fragment whose elements have that type. */
void sim_decode_fragment(sim_decoder *d, sim_instruction *i, const ptx_operand *text, ptx_type type,
                         int count, sim_side side);

/* Reads the address of a load or a store, which becomes the instruction's first source. */
void sim_decode_matrix_address(sim_decoder *d, sim_instruction *i, uint32_t operand);

/* Completes an mma whose fragments are laid out: its arithmetic, for A and B of those types. */
void sim_plan_mma(sim_decoder *d, const sim_instruction *i, sim_mma *mma, ptx_type a_type,
                  ptx_type b_type);

/* Reads D, A, B and C. The instruction names that many registers for each of A and B. */
void sim_decode_mma_operands(sim_decoder *d, sim_instruction *i, int a_registers, int b_registers);

/* ---- Handlers (multiply.c and move.c) ---- */

sim_handler sim_run_mma, sim_move_by_rows, sim_move_by_stride, sim_move_in_registers;

#endif
