// expect: leak warning
// Each pass allocates, and only the last is freed.
#include "case.cuh"

__global__ void clear(int *data) {
    data[threadIdx.x] = 0;
}

int main() {
    int *scratch = nullptr;
    for (int pass = 0; pass < 5; pass++) {
#ifdef FIXED
        cudaFree(scratch);
#endif
        cudaMalloc(&scratch, 128); // here
        clear<<<1, 32>>>(scratch);
    }
    return finish(cudaFree(scratch) == cudaSuccess);
}
