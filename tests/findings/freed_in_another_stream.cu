// expect: use-after-free
// Scratch is freed in a stream that does not wait for the kernel which uses it.
#include "case.cuh"

__global__ void fill(int *scratch) {
    scratch[threadIdx.x] = 1; // here
}

int main() {
    cudaStream_t work, other;
    int *scratch;
    cudaStreamCreate(&work), cudaStreamCreate(&other);
    cudaMallocAsync(&scratch, 256, work);
    fill<<<1, 64, 0, work>>>(scratch);
#ifdef FIXED
    cudaFreeAsync(scratch, work);
#else
    cudaFreeAsync(scratch, other); // here
#endif
    return finish(cudaDeviceSynchronize() == cudaSuccess);
}
