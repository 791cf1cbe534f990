__global__ void saxpy(float *out, const float *a, const float *b, float factor, int size) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    // Your code here.
}
