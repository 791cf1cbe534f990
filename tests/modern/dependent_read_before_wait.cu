// expect: race
// arch: 90
// help: cudaGridDependencySynchronize
// The load has been moved above the wait.
#include "../findings/case.cuh"
#include "dependent.cuh"
#include "ptx.cuh"

__global__ void twice(int *in, int *out) {
    cudaTriggerProgrammaticLaunchCompletion();
    int value = in[threadIdx.x];
    out[threadIdx.x] = 2 * value; // here
}

__global__ void next(int *in, int *out) {
#ifdef FIXED
    cudaGridDependencySynchronize();
#endif
    int value = in[threadIdx.x]; // here
    cudaGridDependencySynchronize();
    out[threadIdx.x] = value + 1;
}

int main() {
    on_device<int> in(64, iota), middle(64, zero), out(64, zero);
    twice<<<1, 64>>>(in, middle);
    launch_early(next, middle, out);
    return finish(out.is([](int k) { return 2 * k + 1; }));
}
