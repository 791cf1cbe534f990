#define TILE 3

__global__ void matmul(float *out, const float *a, const float *b, int size) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < size; start += TILE) {
        a_tile[y][x] = row < size && start + x < size ? a[row * size + start + x] : 0;
        b_tile[y][x] = start + y < size && column < size ? b[(start + y) * size + column] : 0;
        __syncthreads(); // The tiles are full.
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads(); // Everyone has finished with them.
    }
    if (row < size && column < size)
        out[row * size + column] = sum;
}
