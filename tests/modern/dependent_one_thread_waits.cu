// expect: race
// arch: 90
// help: cudaGridDependencySynchronize
// One thread's wait counts for the others only after a barrier.
#include "../findings/case.cuh"
#include "dependent.cuh"
#include "ptx.cuh"

__global__ void twice(int *in, int *out) {
    cudaTriggerProgrammaticLaunchCompletion();
    int value = in[threadIdx.x];
    out[threadIdx.x] = 2 * value; // here
}

__global__ void next(int *in, int *out) {
    if (threadIdx.x == 0)
        cudaGridDependencySynchronize();
#ifdef FIXED
    __syncthreads();
#endif
    out[threadIdx.x] = in[threadIdx.x] + 1; // here
}

int main() {
    on_device<int> in(64, iota), middle(64, zero), out(64, zero);
    twice<<<1, 64>>>(in, middle);
    launch_early(next, middle, out);
    return finish(out.is([](int k) { return 2 * k + 1; }));
}
