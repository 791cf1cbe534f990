__global__ void keep_positive(float *out, int *count, const float *a, int size) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < size) {
        float value = a[i];
        if (value > 0)
            out[atomicAdd(&count[0], 1)] = value;
    }
}
