#define THREADS 16

__global__ void prefix_sum(float *out, const float *a, int size) {
    __shared__ float totals[THREADS];
    int t = threadIdx.x;
    // Your code here.
}
