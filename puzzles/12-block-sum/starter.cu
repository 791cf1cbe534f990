#define THREADS 8

__global__ void block_sum(float *out, const float *a, int size) {
    __shared__ float partial[THREADS];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    // Your code here.
}
