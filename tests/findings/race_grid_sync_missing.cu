// expect: race
// A cooperative kernel synchronises its block where it needs the grid.
#include "case.cuh"

#include <cooperative_groups.h>

__global__ void mirror(int *first, int *second) {
    int i = global_index(), n = gridDim.x * blockDim.x;
    first[i] = i; // here
#ifdef FIXED
    cooperative_groups::this_grid().sync();
#else
    cooperative_groups::this_thread_block().sync();
#endif
    second[i] = first[n - 1 - i]; // here
}

int main() {
    on_device<int> first(512, zero), second(512);
    void *arguments[] = {&first.data, &second.data};
    cudaLaunchCooperativeKernel((void *)mirror, 8, 64, arguments);
    return finish(second.is([](int k) { return 511 - k; }));
}
