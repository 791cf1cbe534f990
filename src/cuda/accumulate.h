/* What the planners of scatter-add share. */
#ifndef GS_CUDA_ACCUMULATE_H
#define GS_CUDA_ACCUMULATE_H

#include "core/accumulation.h"
#include "cuda/index.h"

/* A kernel's job. Its dimensions are the lines, then the indices (or chunks of them), and then the
 * packs of a row if that has several. It has the operands of common/accumulate.h. */
typedef struct gs_adding {
    gs_job job;
    gs_operand operands[GS_ADDING_OPERANDS];
    int line_dims; /* which is also the dimension of the indices */
    int pack;
} gs_adding;

/* Makes the job, with a point for each index, and packs of at most `most_bytes` of sums. */
void gs_adding_describe(gs_adding *adding, const gs_accumulation *accumulation, int most_bytes);

/* Starts a launcher, and defines the macros of terms.cuh. */
gs_status gs_adding_start(gs_launcher *launcher, gs_call *call, const gs_adding *adding,
                          gs_dtype index_dtype);

/* The type of gs_total in terms.cuh, for sums of this type. */
gs_dtype gs_total_dtype(gs_dtype sums);

/* Whether a repeatable scatter-add has so few places or terms that it is faster without a sort. */
bool gs_adding_suits_windows(const gs_accumulation *accumulation, const gs_tuning *tuning);

/* Adds the launches of such a scatter-add. */
gs_status gs_cuda_add_in_windows(gs_call *call, const gs_accumulation *accumulation);

/* Adds the launches of a scatter-add that sorts its indices. */
gs_status gs_cuda_add_sorted(gs_call *call, const gs_accumulation *accumulation);

#endif
