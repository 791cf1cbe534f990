// expect: deadlock
// Two blocks take two locks in opposite orders.
#include "case.cuh"

__device__ void lock(int *l) {
    while (atomicCAS(l, 0, 1)) { // here
    }
}

__global__ void both(int *locks, int *holding) {
#ifdef FIXED
    int first = 0;
#else
    int first = blockIdx.x;
#endif
    lock(&locks[first]);
    atomicAdd(holding, 1);
    for (int tries = 0; tries < 1000 && atomicAdd(holding, 0) < 2; tries++) {
    }
    lock(&locks[1 - first]);
    atomicExch(&locks[0], 0), atomicExch(&locks[1], 0);
}

int main() {
    on_device<int> locks(2, zero), holding(1, zero);
    both<<<2, 1>>>(locks, holding);
    return finish(holding.at(0) == 2);
}
