// expect: race
// The private histogram is merged while other warps still count.
#include "case.cuh"

__global__ void histogram(const int *keys, int *bins) {
    __shared__ int own[32];
    if (threadIdx.x < 32)
        own[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&own[keys[global_index()] % 32], 1); // here
#ifdef FIXED
    __syncthreads();
#endif
    if (threadIdx.x < 32)
        atomicAdd(&bins[threadIdx.x], own[threadIdx.x]); // here
}

int main() {
    on_device<int> keys(256, iota), bins(32, zero);
    histogram<<<2, 128>>>(keys, bins);
    return finish(bins.is([](int) { return 8; }));
}
