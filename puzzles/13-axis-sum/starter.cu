#define THREADS 8

__global__ void row_sums(float *out, const float *a, int size) {
    __shared__ float partial[THREADS];
    int t = threadIdx.x, row = blockIdx.y;
    // Your code here.
}
