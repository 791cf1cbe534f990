#define BINS 4

__global__ void histogram(int *out, const int *a, int size) {
    __shared__ int counts[BINS];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    if (t < BINS)
        counts[t] = 0;
    __syncthreads();
    if (i < size)
        atomicAdd(&counts[a[i]], 1);
    __syncthreads();
    if (t < BINS)
        atomicAdd(&out[t], counts[t]);
}
