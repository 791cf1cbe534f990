__global__ void add_ten(float *out, const float *a, int size) {
    // Your code here.
}
