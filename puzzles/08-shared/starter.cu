#define THREADS 4

__global__ void add_ten(float *out, const float *a, int size) {
    __shared__ float tile[THREADS];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    // Your code here.
}
