// expect: deadlock
// A barrier for the grid, with more blocks than the device holds at once.
#include "case.cuh"

__global__ void meet(int *arrived) {
    if (threadIdx.x == 0) {
        atomicAdd(arrived, 1);
        while (*(volatile int *)arrived < gridDim.x) { // here
        }
    }
    __syncthreads(); // here
}

int main() {
    on_device<int> arrived(1, zero);
#ifdef FIXED
    meet<<<8, 1024>>>(arrived);
#else
    meet<<<4000, 1024>>>(arrived);
#endif
    return finish(arrived.at(0) == 8);
}
