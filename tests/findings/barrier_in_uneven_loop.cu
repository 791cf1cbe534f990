// expect: barrier
// Threads leave a loop after different numbers of passes, and go on to another barrier.
#include "case.cuh"

__device__ void wait_for_block() {
    __syncthreads();
}

__global__ void sum(const int *in, int *out, int n) {
    int total = 0;
#ifdef FIXED
    for (int i = threadIdx.x; i - (int)threadIdx.x < n; i += blockDim.x) {
#else
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
#endif
        total += i < n ? in[i] : 0;
        wait_for_block(); // here
    }
    wait_for_block(); // here
    atomicAdd(out, total);
}

int main() {
    on_device<int> in(96, one), out(1, zero);
    sum<<<1, 64>>>(in, out, 96);
    return finish(out.at(0) == 96);
}
