__global__ void add(float *out, const float *a, const float *b, int size) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    out[row * size + column] = a[row * size + column] + b[row * size + column];
}
