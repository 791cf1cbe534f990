// expect: race
// The next tile is loaded while other warps still read this one.
#include "case.cuh"

__global__ void multiply(const float *a, float *c, int n) {
    __shared__ float tile[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    float sum = 0;
    for (int k = 0; k < n; k += 16) {
        tile[y][x] = a[(k + y) * n + column]; // here
        __syncthreads();
        for (int e = 0; e < 16; e++)
            sum += a[row * n + k + e] * tile[e][x]; // here
#ifdef FIXED
        __syncthreads();
#endif
    }
    c[row * n + column] = sum;
}

int main() {
    on_device<float> a(32 * 32, one), c(32 * 32);
    multiply<<<dim3(2, 2), dim3(16, 16)>>>(a, c, 32);
    return finish(c.is([](int) { return 32; }));
}
