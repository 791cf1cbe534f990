// expect: race
// A smoothing pass reads, through the read-only cache, what the pass before it wrote.
#include "case.cuh"

__global__ void smooth(int *values, int *out) {
    int t = threadIdx.x;
    values[t] *= 2; // here
    __syncthreads();
#ifdef FIXED
    out[t] = values[63 - t];
#else
    out[t] = __ldg(&values[63 - t]); // here
#endif
}

int main() {
    on_device<int> values(64, iota), out(64);
    smooth<<<1, 64>>>(values, out);
    return finish(out.at(0) == 126);
}
