/* The gs_product_leaves for every type. This file is compiled once for each instruction set,
 * whose name is GS_ISA. Unlike the rest of the library it is compiled with FMA fusion, which
 * doubles its speed. */
#include "cpu/leaves/table.h"

/* The sums fill three quarters of the vector registers. */
#if defined __AVX512F__
#define VECTOR_BYTES 64
enum { ROWS = 12, VECTORS = 2 };
#elif defined __AVX2__
#define VECTOR_BYTES 32
enum { ROWS = 6, VECTORS = 2 };
#else
#define VECTOR_BYTES 16
enum { ROWS = 6, VECTORS = 2 };
#endif

#define GS_T gs_u32
#include "product_leaf.h"
#define GS_T gs_u64
#include "product_leaf.h"
#define GS_T gs_f32
#include "product_leaf.h"
#define GS_T gs_f64
#include "product_leaf.h"

const gs_product_leaves *const GS_OF(gs_product_leaves, GS_ISA)[GS_STRUCT] = {
    [GS_I32] = &gs_u32_leaves,
    [GS_I64] = &gs_u64_leaves,
    [GS_F32] = &gs_f32_leaves,
    [GS_F64] = &gs_f64_leaves,
};
