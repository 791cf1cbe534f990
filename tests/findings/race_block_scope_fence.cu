// expect: race
// A handover between blocks, whose reader fences only within its block.
#include "case.cuh"

__global__ void hand_over(int *payload, int *flag, int *out) {
    if (blockIdx.x == 0) {
        *payload = 7; // here
        __threadfence();
        atomicExch(flag, 1);
        return;
    }
    while (!atomicAdd(flag, 0)) {
    }
#ifdef FIXED
    __threadfence();
#else
    __threadfence_block();
#endif
    *out = *payload; // here
}

int main() {
    on_device<int> payload(1, zero), flag(1, zero), out(1);
    hand_over<<<2, 1>>>(payload, flag, out);
    return finish(out.at(0) == 7);
}
