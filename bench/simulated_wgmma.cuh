// A product of two n x n matrices of halves with wgmma, for simulated.cu. It needs sm_90a.
//
// A block is one warpgroup, and computes 64 x 128 results. For each 64 values of k, its threads
// fill swizzled tiles in shared memory, and four wgmma multiply them.
#pragma once
#include <cstdint>
#include <cuda_fp16.h>

constexpr int wgmma_rows = 64, wgmma_columns = 128, wgmma_depth = 64, wgmma_threads = 128;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// Copies `rows` rows of 128 bytes, in the 128-byte swizzle.
static __device__ void fill_swizzled(uint4 *tile, const half *from, int rows, int n) {
    for (int unit = threadIdx.x; unit < rows * 8; unit += wgmma_threads)
        tile[unit ^ unit / 8 % 8] = ((const uint4 *)(from + unit / 8 * n))[unit % 8];
}

// Describes such a tile, whose groups of eight rows are 1024 bytes apart.
static __device__ uint64_t describe_swizzled(const uint4 *tile) {
    const uint64_t start = (__cvta_generic_to_shared(tile) & 0x3ffff) / 16;
    return start | 1ull << 16 | 1024ull / 16 << 32 | 1ull << 62;
}

// clang-format off
#define WGMMA_4(k) "+f"(d[k]), "+f"(d[k + 1]), "+f"(d[k + 2]), "+f"(d[k + 3])
#define WGMMA_16(k) WGMMA_4(k), WGMMA_4(k + 4), WGMMA_4(k + 8), WGMMA_4(k + 12)
#define WGMMA_SUMS WGMMA_16(0), WGMMA_16(16), WGMMA_16(32), WGMMA_16(48)

static __device__ __forceinline__ void start_wgmma(float (&d)[64], uint64_t a, uint64_t b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
                 "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
                 "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
                 "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
                 "}, %64, %65, 1, 1, 1, 0, 0;"
                 : WGMMA_SUMS : "l"(a), "l"(b) : "memory");
}
// clang-format on
#endif

__global__ void wgmma_product(float *c, const half *a, const half *b, int n) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    __shared__ __align__(1024) uint4 x[wgmma_rows * 8], y[wgmma_columns * 8];
    const int top = blockIdx.y * wgmma_rows;
    const int left = blockIdx.x * wgmma_columns;
    float d[64] = {};
    for (int k = 0; k < n; k += wgmma_depth) {
        fill_swizzled(x, a + top * n + k, wgmma_rows, n);
        fill_swizzled(y, b + left * n + k, wgmma_columns, n);
        asm volatile("fence.proxy.async;" ::: "memory");
        __syncthreads();
        asm volatile("wgmma.fence.sync.aligned;" : WGMMA_SUMS::"memory");
#pragma unroll
        for (int unit = 0; unit < 8; unit += 2)
            start_wgmma(d, describe_swizzled(x + unit), describe_swizzled(y + unit));
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        asm volatile("wgmma.wait_group.sync.aligned 0;" : WGMMA_SUMS::"memory");
        __syncthreads();
    }
    const int row = top + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    const int column = left + threadIdx.x % 4 * 2;
#pragma unroll
    for (int k = 0; k < 64; k++)
        c[(row + k / 2 % 2 * 8) * n + column + k / 4 * 8 + k % 2] = d[k];
#endif
}

// c = a b, with b stored by columns and the others by rows. n is a multiple of 128.
inline void launch_wgmma_product(float *c, const half *a, const half *b, int n) {
    wgmma_product<<<dim3(n / wgmma_columns, n / wgmma_rows), wgmma_threads>>>(c, a, b, n);
}
