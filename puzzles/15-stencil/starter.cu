#define THREADS 8
#define RADIUS 2
#define TILE (THREADS + 2 * RADIUS)

__global__ void stencil(float *out, const float *a, int size) {
    __shared__ float tile[TILE];
    int t = threadIdx.x, first = blockIdx.x * THREADS;
    // Your code here.
}
