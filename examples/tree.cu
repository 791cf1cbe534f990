// A sum in shared memory. `gridstride view examples/tree.cu` draws it.
#include <cstdio>

__global__ void block_sum(float *out, const float *x, int n) {
    __shared__ float partial[16];
    const int i = threadIdx.x;
    partial[i] = i < n ? x[i] : 0;
    __syncthreads();
    for (int step = 1; step < 16; step *= 2) {
        if (i % (2 * step) == 0)
            partial[i] += partial[i + step];
        __syncthreads();
    }
    if (i == 0)
        *out = partial[0];
}

int main() {
    const int n = 14;
    float *x, *out;
    if (cudaMallocManaged(&x, n * sizeof *x) || cudaMallocManaged(&out, sizeof *out))
        return 1;
    for (int i = 0; i < n; i++)
        x[i] = i + 1;
    block_sum<<<1, 16>>>(out, x, n);
    if (cudaDeviceSynchronize())
        return 1;
    printf("1 + 2 + ... + %d = %g\n", n, *out);
    cudaFree(x);
    cudaFree(out);
}
