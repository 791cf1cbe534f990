__global__ void saxpy(float *out, const float *a, const float *b, float factor, int size) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = first; i < size; i += gridDim.x * blockDim.x)
        out[i] = factor * a[i] + b[i];
}
