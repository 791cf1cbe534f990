__global__ void add_ten(float *out, const float *a, int size) {
    int row = threadIdx.y, column = threadIdx.x;
    // Your code here.
}
