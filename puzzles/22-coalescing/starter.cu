__global__ void add(float *out, const float *a, const float *b, int size) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int column = blockIdx.y * blockDim.y + threadIdx.y;
    out[row * size + column] = a[row * size + column] + b[row * size + column];
}
