// expect: race
// Being last in the grid is not being last to run.
#include "case.cuh"

__global__ void sum(const int *in, int *total, int *out) {
    atomicAdd(total, in[global_index()]); // here
#ifndef FIXED
    if (global_index() == gridDim.x * blockDim.x - 1)
        *out = *total; // here
#endif
}

int main() {
    on_device<int> in(256, one), total(1, zero), out(1);
    sum<<<4, 64>>>(in, total, out);
    return finish(total.at(0) == 256);
}
