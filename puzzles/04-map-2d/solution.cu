__global__ void add_ten(float *out, const float *a, int size) {
    int row = threadIdx.y, column = threadIdx.x;
    if (row < size && column < size)
        out[row * size + column] = a[row * size + column] + 10;
}
