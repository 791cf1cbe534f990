#define THREADS 128

__global__ void block_sum(float *out, const float *a, int size) {
    __shared__ float partial[THREADS];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < size ? a[i] : 0;
    __syncthreads();
    for (int distance = THREADS / 2; distance > 0; distance /= 2) {
        if (t < distance)
            partial[t] += partial[t + distance];
        __syncthreads();
    }
    if (t == 0)
        out[blockIdx.x] = partial[0];
}
