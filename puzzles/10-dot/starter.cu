#define THREADS 8

__global__ void dot(float *out, const float *a, const float *b, int size) {
    __shared__ float products[THREADS];
    int t = threadIdx.x;
    // Your code here.
}
