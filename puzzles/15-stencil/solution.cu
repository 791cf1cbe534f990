#define THREADS 8
#define RADIUS 2
#define TILE (THREADS + 2 * RADIUS)

__global__ void stencil(float *out, const float *a, int size) {
    __shared__ float tile[TILE];
    int t = threadIdx.x, first = blockIdx.x * THREADS;
    for (int k = t; k < TILE; k += THREADS)
        tile[k] = a[min(max(first - RADIUS + k, 0), size - 1)];
    __syncthreads();
    if (first + t < size) {
        float sum = 0;
        for (int k = 0; k <= 2 * RADIUS; k++)
            sum += tile[t + k];
        out[first + t] = sum;
    }
}
