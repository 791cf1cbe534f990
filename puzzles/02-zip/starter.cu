__global__ void add(float *out, const float *a, const float *b) {
    int i = threadIdx.x;
    // Your code here.
}
