__global__ void add_ten(float *out, const float *a, int size) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < size && column < size)
        out[row * size + column] = a[row * size + column] + 10;
}
