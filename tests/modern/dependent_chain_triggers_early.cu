// expect: race
// arch: 90
// help: cudaGridDependencySynchronize
// The middle launch triggers before it waits, so the third may overlap the first.
#include "../findings/case.cuh"
#include "dependent.cuh"
#include "ptx.cuh"

__global__ void twice(int *in, int *out) {
    cudaTriggerProgrammaticLaunchCompletion();
    int value = in[threadIdx.x];
    out[threadIdx.x] = 2 * value; // here
}

__global__ void middle(int *in, int *out) {
#ifdef FIXED
    cudaGridDependencySynchronize();
#endif
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    out[threadIdx.x] = in[threadIdx.x];
}

__global__ void last(int *in, int *out) {
    int early = in[threadIdx.x]; // here
    cudaGridDependencySynchronize();
    out[threadIdx.x] += early;
}

int main() {
    on_device<int> in(64, iota), a(64, zero), b(64, zero);
    twice<<<1, 64>>>(in, a);
    launch_early(middle, a, b);
    launch_early(last, a, b);
    return finish(b.is([](int k) { return 4 * k; }));
}
