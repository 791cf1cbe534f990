// expect: race
// A block's private histogram is counted with ++.
#include "case.cuh"

__global__ void histogram(const unsigned char *text, int n, int *bins) {
    __shared__ int own[16];
    if (threadIdx.x < 16)
        own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = global_index(); i < n; i += gridDim.x * blockDim.x) {
#ifdef FIXED
        atomicAdd(&own[text[i] % 16], 1);
#else
        own[text[i] % 16]++; // here
#endif
    }
    __syncthreads();
    if (threadIdx.x < 16)
        atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

int main() {
    on_device<unsigned char> text(1024, iota);
    on_device<int> bins(16, zero);
    histogram<<<2, 128>>>(text, 1024, bins);
    return finish(bins.is([](int) { return 64; }));
}
