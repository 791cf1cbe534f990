__global__ void add(float *out, const float *a, const float *b) {
    int i = threadIdx.x;
    out[i] = a[i] + b[i];
}
