// expect: race
// A transfer between accounts holds the lock of only one of them.
#include "case.cuh"

__device__ void lock(int *l) {
    while (atomicCAS(l, 0, 1)) {
    }
    __threadfence();
}

__device__ void unlock(int *l) {
    __threadfence();
    atomicExch(l, 0);
}

__global__ void transfer(int *locks, int *balance) {
    int from = 2 * blockIdx.x, to = 1;
    lock(&locks[from]);
    balance[from] -= 5;
#ifdef FIXED
    lock(&locks[to]);
#endif
    balance[to] += 5; // here
#ifdef FIXED
    unlock(&locks[to]);
#endif
    unlock(&locks[from]);
}

int main() {
    on_device<int> locks(8, zero), balance(8, zero);
    transfer<<<4, 8>>>(locks, balance);
    return finish(balance.at(1) == 160);
}
