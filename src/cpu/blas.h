/* OpenBLAS, which is loaded when it is first of use. */
#ifndef GS_CPU_BLAS_H
#define GS_CPU_BLAS_H

#include "cpu/cpu.h"

/* Whether it is installed, can take these types and strides, and is worth calling. */
bool gs_blas_suits(const gs_stream *stream, const gs_product *product);
bool gs_blas_suits_vector(const gs_stream *stream, const gs_product *product);
gs_status gs_blas_multiply(gs_call *call, const gs_product *product);

#endif
