#define THREADS 16

__global__ void prefix_sum(float *out, const float *a, int size) {
    __shared__ float totals[THREADS];
    int t = threadIdx.x;
    totals[t] = t < size ? a[t] : 0;
    for (int distance = 1; distance < THREADS; distance *= 2) {
        __syncthreads(); // The last round's totals are written.
        float left = t >= distance ? totals[t - distance] : 0;
        __syncthreads(); // Everyone has read them.
        totals[t] += left;
    }
    if (t < size)
        out[t] = totals[t];
}
