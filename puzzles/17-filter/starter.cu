__global__ void keep_positive(float *out, int *count, const float *a, int size) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    // Your code here.
}
