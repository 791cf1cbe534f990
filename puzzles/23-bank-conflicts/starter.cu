#define TILE 32

__global__ void transpose(float *out, const float *a, int size) {
    __shared__ float tile[TILE][TILE];
    int x = threadIdx.x, top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    for (int y = threadIdx.y; y < TILE; y += blockDim.y)
        tile[y][x] = a[(top + y) * size + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < TILE; y += blockDim.y)
        out[(left + y) * size + top + x] = tile[x][y];
}
