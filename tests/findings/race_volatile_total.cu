// expect: race
// Each block adds to a total that is volatile, which does not make the addition atomic.
#include "case.cuh"

__global__ void add(const int *in, volatile int *total) {
#ifdef FIXED
    atomicAdd((int *)total, in[blockIdx.x]);
#else
    *total += in[blockIdx.x]; // here
#endif
}

int main() {
    on_device<int> in(8, iota), total(1, zero);
    add<<<8, 1>>>(in, total);
    return finish(total.at(0) == 28);
}
