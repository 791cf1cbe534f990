// expect: race
// A plain test before the compare-and-swap is no seed of it.
#include "case.cuh"

__global__ void claim(int *owner, int *won) {
    int v = global_index() % 50;
#ifdef FIXED
    if (*(volatile int *)&owner[v] != -1)
#else
    if (owner[v] != -1) // here
#endif
        return;
    if (atomicCAS(&owner[v], -1, global_index()) == -1) // here
        atomicAdd(won, 1);
}

int main() {
    on_device<int> owner(50, [](int) { return -1; }), won(1, zero);
    claim<<<4, 64>>>(owner, won);
    return finish(won.at(0) == 50);
}
