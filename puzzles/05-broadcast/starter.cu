__global__ void add(float *out, const float *a, const float *b, int size) {
    int row = threadIdx.y, column = threadIdx.x;
    // Your code here.
}
