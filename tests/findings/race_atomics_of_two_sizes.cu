// expect: race
// Two counters share a 64-bit word. Some threads add to both at once, and the others to one.
#include "case.cuh"

__global__ void count(unsigned *pair) {
    if (threadIdx.x % 2) {
        atomicAdd((unsigned long long *)pair, 1ull << 32 | 1); // here
        return;
    }
#ifdef FIXED
    atomicAdd((unsigned long long *)pair, 1ull << 32);
#else
    atomicAdd(&pair[1], 1); // here
#endif
}

int main() {
    on_device<unsigned> pair(2, zero);
    count<<<2, 64>>>(pair);
    return finish(pair.at(0) == 64 && pair.at(1) == 128);
}
