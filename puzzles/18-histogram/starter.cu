#define BINS 4

__global__ void histogram(int *out, const int *a, int size) {
    __shared__ int counts[BINS];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    if (i < size)
        atomicAdd(&out[a[i]], 1);
}
