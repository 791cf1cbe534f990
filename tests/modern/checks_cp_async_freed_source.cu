// expect: use-after-free
// arch: 80
// The input is freed before the launch that copies it.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void stage(const int *in, int *out) {
    __shared__ int tile[32];
    CP_ASYNC(&tile[threadIdx.x], in + threadIdx.x, 4); // here
    CP_ASYNC_WAIT_ALL();
    out[threadIdx.x] = tile[threadIdx.x] + 1;
}

int main() {
    on_device<int> out(32);
    int *in;
    cudaMalloc(&in, 32 * sizeof *in);
    cudaMemset(in, 0, 32 * sizeof *in);
#ifndef FIXED
    cudaFree(in); // here
#endif
    stage<<<1, 32>>>(in, out);
    const bool is_right = out.is(one);
#ifdef FIXED
    cudaFree(in);
#endif
    return finish(is_right);
}
