// What NVIDIA's compiler knows without being told, declared for clangd. Only your editor reads it.
#pragma once
#pragma clang system_header

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline
#define __launch_bounds__(...)

struct uint3 {
    unsigned x, y, z;
};
using dim3 = uint3;
struct float2 {
    float x, y;
};
struct float4 {
    float x, y, z, w;
};

extern const __device__ uint3 threadIdx; // This thread's index in its block.
extern const __device__ uint3 blockIdx;  // This block's index in the grid.
extern const __device__ dim3 blockDim;   // How many threads a block has.
extern const __device__ dim3 gridDim;    // How many blocks the grid has.
constexpr int warpSize = 32;

extern "C" __device__ int printf(const char *format, ...);
__device__ void assert(bool condition);

// Waits until every thread of the block has come here.
extern "C" __device__ void __syncthreads();
__device__ int __syncthreads_count(int condition);
__device__ int __syncthreads_and(int condition);
__device__ int __syncthreads_or(int condition);
__device__ void __syncwarp(unsigned lanes = 0xFFFFFFFF);
__device__ void __threadfence();
__device__ void __threadfence_block();

template <class T, class U>
__device__ T atomicAdd(T *address, U value);
template <class T, class U>
__device__ T atomicSub(T *address, U value);
template <class T, class U>
__device__ T atomicMin(T *address, U value);
template <class T, class U>
__device__ T atomicMax(T *address, U value);
template <class T, class U>
__device__ T atomicAnd(T *address, U value);
template <class T, class U>
__device__ T atomicOr(T *address, U value);
template <class T, class U>
__device__ T atomicXor(T *address, U value);
template <class T, class U>
__device__ T atomicExch(T *address, U value);
template <class T, class U>
__device__ T atomicInc(T *address, U value);
template <class T, class U>
__device__ T atomicDec(T *address, U value);
template <class T, class U, class V>
__device__ T atomicCAS(T *address, U expected, V wanted);

template <class T>
__device__ T __shfl_sync(unsigned lanes, T value, int lane, int width = 32);
template <class T>
__device__ T __shfl_up_sync(unsigned lanes, T value, unsigned distance, int width = 32);
template <class T>
__device__ T __shfl_down_sync(unsigned lanes, T value, unsigned distance, int width = 32);
template <class T>
__device__ T __shfl_xor_sync(unsigned lanes, T value, int flip, int width = 32);
__device__ unsigned __ballot_sync(unsigned lanes, int condition);
__device__ int __all_sync(unsigned lanes, int condition);
__device__ int __any_sync(unsigned lanes, int condition);
__device__ unsigned __activemask();
__device__ int __popc(unsigned bits);
__device__ int __ffs(int bits);
__device__ int __clz(int bits);
__device__ int __float_as_int(float x);
__device__ float __int_as_float(int bits);

template <class T, class U>
__device__ auto min(T x, U y) -> decltype(x + y);
template <class T, class U>
__device__ auto max(T x, U y) -> decltype(x + y);
template <class T>
__device__ T abs(T x);
__device__ float fabsf(float x);
__device__ float floorf(float x);
__device__ float ceilf(float x);
__device__ float roundf(float x);
__device__ float sqrtf(float x);
__device__ float rsqrtf(float x);
__device__ float expf(float x);
__device__ float logf(float x);
__device__ float sinf(float x);
__device__ float cosf(float x);
__device__ float tanhf(float x);
__device__ float fminf(float x, float y);
__device__ float fmaxf(float x, float y);
__device__ float fmodf(float x, float y);
__device__ float powf(float x, float y);
__device__ float fmaf(float x, float y, float z);
