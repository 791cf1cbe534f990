// expect: race
// The host reads a managed result before it has synchronised. Reading the input meanwhile is fine.
#include "case.cuh"

__global__ void sum(const int *in, int *total) {
    atomicAdd(total, in[global_index()]); // here
}

int main() {
    int *in, *total;
    cudaMallocManaged(&in, 64 * sizeof(int)), cudaMallocManaged(&total, sizeof(int));
    for (int k = 0; k < 64; k++)
        in[k] = 2;
    *total = 0;
    sum<<<2, 32>>>(in, total);
    int expected = 64 * in[0];
#ifdef FIXED
    cudaDeviceSynchronize();
#endif
    int result = *total; // here
    cudaFree(in), cudaFree(total);
    return finish(result == expected);
}
