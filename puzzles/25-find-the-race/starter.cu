#define THREADS 8

// Gives every thread the sum of all the threads' values.
__device__ float block_sum(float *partial, float value) {
    int t = threadIdx.x;
    partial[t] = value;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (t < half)
            partial[t] += partial[t + half];
        __syncthreads();
    }
    return partial[0];
}

__global__ void share_change(float *out, const float *a, const float *b, int size) {
    __shared__ float partial[THREADS];
    int t = threadIdx.x;
    float before = t < size ? a[t] : 0, after = t < size ? b[t] : 0;
    float total_before = block_sum(partial, before);
    float total_after = block_sum(partial, after);
    if (t < size)
        out[t] = after / total_after - before / total_before;
}
