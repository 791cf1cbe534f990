// expect: race
// arch: 90
// A flag may stand in for the wait, but it needs its fences.
#include "../findings/case.cuh"
#include "dependent.cuh"
#include "ptx.cuh"

__device__ int flag;

__global__ void twice(int *in, int *out) {
    cudaTriggerProgrammaticLaunchCompletion();
    out[threadIdx.x] = 2 * in[threadIdx.x]; // here
#ifdef FIXED
    __threadfence();
#endif
    atomicAdd(&flag, 1);
}

__global__ void next(int *in, int *out) {
    while (atomicAdd(&flag, 0) < 64) {
    }
    __threadfence();
    out[threadIdx.x] = in[63 - threadIdx.x]; // here
}

int main() {
    on_device<int> in(64, iota), middle(64, zero), out(64, zero);
    twice<<<1, 64>>>(in, middle);
    launch_early(next, middle, out);
    return finish(out.is([](int k) { return 2 * (63 - k); }));
}
