#define THREADS 8

__global__ void pool(float *out, const float *a, int size) {
    __shared__ float tile[THREADS];
    int i = threadIdx.x;
    // Your code here.
}
