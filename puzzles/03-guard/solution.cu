__global__ void add_ten(float *out, const float *a, int size) {
    int i = threadIdx.x;
    if (i < size)
        out[i] = a[i] + 10;
}
