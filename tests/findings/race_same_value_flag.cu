// expect: race warning
// Every thread that finds a match stores the same 1.
#include "case.cuh"

__global__ void search(const int *in, int *found) {
    if (in[global_index()] % 7 == 0)
#ifdef FIXED
        atomicExch(found, 1);
#else
        *found = 1; // here
#endif
}

int main() {
    on_device<int> in(256, iota), found(1, zero);
    search<<<4, 64>>>(in, found);
    return finish(found.at(0) == 1);
}
