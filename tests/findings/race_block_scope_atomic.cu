// expect: race
// Blocks share a counter through atomics that have only the block's scope.
#include "case.cuh"

__global__ void count(int *total) {
#ifdef FIXED
    atomicAdd(total, 1);
#else
    atomicAdd_block(total, 1); // here
#endif
}

int main() {
    on_device<int> total(1, zero);
    count<<<3, 64>>>(total);
    return finish(total.at(0) == 192);
}
