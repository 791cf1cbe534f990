// An ordinary CUDA program. `gridstride run examples/reduce.cu` runs it, with or without a GPU.
#include <cstdio>

__global__ void sum(const int *x, int n, unsigned long long *total) {
    unsigned long long own = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        own += x[i];
    for (int step = warpSize / 2; step > 0; step /= 2)
        own += __shfl_down_sync(0xFFFFFFFF, own, step);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, own);
}

int main() {
    const int n = 1000000;
    int *x;
    unsigned long long *total;
    cudaDeviceProp device;
    if (cudaGetDeviceProperties(&device, 0) || cudaMallocManaged(&x, n * sizeof *x) ||
        cudaMallocManaged(&total, sizeof *total))
        return 1;
    for (int i = 0; i < n; i++)
        x[i] = i + 1;
    *total = 0;
    sum<<<64, 256>>>(x, n, total);
    if (cudaDeviceSynchronize())
        return 1;
    printf("1 + 2 + ... + %d = %llu, on %s\n", n, *total, device.name);
    cudaFree(x);
    cudaFree(total);
}
