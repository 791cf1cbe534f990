#define THREADS 8

__global__ void block_sum(float *out, const float *a, int size) {
    __shared__ float partial[THREADS];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < size ? a[i] : 0;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (t < half)
            partial[t] += partial[t + half];
        __syncthreads();
    }
    if (t == 0)
        out[blockIdx.x] = partial[0];
}
