__global__ void add_ten(float *out, const float *a) {
    int i = threadIdx.x;
    out[i] = a[i] + 10;
}
