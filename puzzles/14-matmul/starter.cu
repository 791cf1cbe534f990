#define TILE 3

__global__ void matmul(float *out, const float *a, const float *b, int size) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    // Your code here.
}
