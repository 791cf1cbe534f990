// expect: race
// arch: 90
// help: cudaGridDependencySynchronize
// The second launch clears its output early, and that is the first one's input.
#include "../findings/case.cuh"
#include "dependent.cuh"
#include "ptx.cuh"

__global__ void twice(int *in, int *out) {
    cudaTriggerProgrammaticLaunchCompletion();
    int value = in[threadIdx.x]; // here
    out[threadIdx.x] = 2 * value;
}

__global__ void next(int *in, int *out) {
#ifdef FIXED
    cudaGridDependencySynchronize();
#endif
    out[threadIdx.x] = 0; // here
    cudaGridDependencySynchronize();
    out[threadIdx.x] += in[threadIdx.x];
}

int main() {
    on_device<int> a(64, iota), b(64, zero);
    twice<<<1, 64>>>(a, b);
    launch_early(next, b, a);
    return finish(a.is([](int k) { return 2 * k; }));
}
