/* The tensor cores' instructions for one warp, from 8.0. As in ptx.cuh, they are macros, so that a
 * finding cites the line of the case. A fragment is an array of registers. */
#pragma once
#include "ptx.cuh"

typedef unsigned short half_bits;
constexpr half_bits half_one = 0x3c00;
constexpr unsigned two_half_ones = 0x3c003c00;

#define LOAD_FOUR_MATRICES(x, row)                                                                 \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"                \
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])                                  \
                 : "r"(SHARED_ADDRESS(row))                                                        \
                 : "memory")

#define LOAD_ONE_MATRIX(x, row)                                                                    \
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"                            \
                 : "=r"(x)                                                                         \
                 : "r"(SHARED_ADDRESS(row))                                                        \
                 : "memory")

/* From 9.0. */
#define STORE_ONE_MATRIX(row, x)                                                                   \
    asm volatile(                                                                                  \
        "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(SHARED_ADDRESS(row)), "r"(x)  \
        : "memory")

#define TRANSPOSE_MATRIX(x) asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(x))

/* d (16 x 8 floats) += a (16 x 16 halves) times b (16 x 8 halves). */
#define MULTIPLY_16_8_16(d, a, b)                                                                  \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "                              \
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                 \
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                  \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/* The row and the column of the calling lane's d[k]. */
__device__ inline int row_of_sum(int k) {
    return threadIdx.x % 32 / 4 + k / 2 * 8;
}
__device__ inline int column_of_sum(int k) {
    return threadIdx.x % 4 * 2 + k % 2;
}
