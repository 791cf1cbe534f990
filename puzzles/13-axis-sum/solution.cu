#define THREADS 8

__global__ void row_sums(float *out, const float *a, int size) {
    __shared__ float partial[THREADS];
    int t = threadIdx.x, row = blockIdx.y;
    partial[t] = t < size ? a[row * size + t] : 0;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (t < half)
            partial[t] += partial[t + half];
        __syncthreads();
    }
    if (t == 0)
        out[row] = partial[0];
}
