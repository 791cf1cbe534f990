// expect: barrier warning
// In the last pass, the threads past the end skip the barrier, and then store their sums.
#include "case.cuh"

__global__ void sum(const int *in, int *out, int n) {
    int total = 0;
    for (int first = 0; first < n; first += blockDim.x) {
        if (first + threadIdx.x < n) {
            total += in[first + threadIdx.x];
#ifndef FIXED
            __syncthreads(); // here
#endif
        }
#ifdef FIXED
        __syncthreads();
#endif
    }
    out[threadIdx.x] = total; // here
}

int main() {
    on_device<int> in(100, one), out(64);
    sum<<<1, 64>>>(in, out, 100);
    return finish(out.at(35) == 2 && out.at(36) == 1);
}
