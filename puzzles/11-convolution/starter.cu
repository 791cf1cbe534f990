#define THREADS 8
#define MAX_TAPS 4

__global__ void convolve(float *out, const float *a, const float *b, int a_size, int b_size) {
    __shared__ float tile[THREADS + MAX_TAPS - 1], taps[MAX_TAPS];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    // Your code here.
}
