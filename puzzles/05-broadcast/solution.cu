__global__ void add(float *out, const float *a, const float *b, int size) {
    int row = threadIdx.y, column = threadIdx.x;
    if (row < size && column < size)
        out[row * size + column] = a[row] + b[column];
}
