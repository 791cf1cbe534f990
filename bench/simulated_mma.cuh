// A product on the tensor cores by ldmatrix and mma, for simulated.cu. It needs compute capability
// 8.0.
#pragma once
#include <cuda_fp16.h>

constexpr int mma_tile = 64;     // of C, for a block
constexpr int mma_threads = 128; // each warp has a quarter of the tile
constexpr int mma_depth = 32;
constexpr int mma_pitch = mma_depth + 8;

// Loads 16 x 16 halves as four matrices of 8 x 8: two down, and then two across.
__device__ inline void load_square(unsigned (&to)[4], const half (*rows)[mma_pitch], int k) {
    const int lane = threadIdx.x % 32;
    const unsigned address = __cvta_generic_to_shared(&rows[lane % 16][k + lane / 16 * 8]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address)
                 : "memory");
}

__device__ inline void add_product(float (&d)[4], const unsigned (&a)[4], unsigned b0,
                                   unsigned b1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// c = a times the transpose of b. All three are stored by rows, and n is a multiple of 64.
__global__ void mma_matmul(float *c, const half *a, const half *b, int n) {
    __shared__ __align__(16) half s[mma_tile][mma_pitch], t[mma_tile][mma_pitch];
    const int warp_row = threadIdx.x / 64 * 32;
    const int warp_column = threadIdx.x / 32 % 2 * 32;
    float sums[2][4][4] = {};
    for (int first = 0; first < n; first += mma_depth) {
        for (int piece = threadIdx.x; piece < mma_tile * mma_depth / 8; piece += mma_threads) {
            const int line = piece / (mma_depth / 8);
            const int k = piece % (mma_depth / 8) * 8;
            *(int4 *)&s[line][k] =
                *(const int4 *)&a[(blockIdx.y * mma_tile + line) * n + first + k];
            *(int4 *)&t[line][k] =
                *(const int4 *)&b[(blockIdx.x * mma_tile + line) * n + first + k];
        }
        __syncthreads();
        for (int k = 0; k < mma_depth; k += 16) {
            unsigned left[2][4];
            unsigned right[2][4];
            for (int x = 0; x < 2; x++) {
                load_square(left[x], s + warp_row + 16 * x, k);
                load_square(right[x], t + warp_column + 16 * x, k);
            }
            for (int y = 0; y < 2; y++)
                for (int x = 0; x < 4; x++)
                    add_product(sums[y][x], left[y], right[x / 2][x % 2], right[x / 2][x % 2 + 2]);
        }
        __syncthreads();
    }
    const int row = blockIdx.y * mma_tile + warp_row + threadIdx.x % 32 / 4;
    const int column = blockIdx.x * mma_tile + warp_column + threadIdx.x % 4 * 2;
    for (int y = 0; y < 2; y++)
        for (int x = 0; x < 4; x++)
            for (int k = 0; k < 4; k++)
                c[(row + 16 * y + k / 2 * 8) * n + column + 8 * x + k % 2] = sums[y][x][k];
}

inline void launch_mma_product(float *c, const half *a, const half *b, int n) {
    mma_matmul<<<dim3(n / mma_tile, n / mma_tile), mma_threads>>>(c, a, b, n);
}
