// expect: uninitialized
// arch: 80
// One of the four accumulators in shared memory is never cleared.
#include "../findings/case.cuh"
#include "matrix.cuh"

#ifdef FIXED
constexpr int cleared = 4;
#else
constexpr int cleared = 3;
#endif

__global__ void multiply(float *out) {
    __shared__ __align__(16) half_bits tile[16][16];
    __shared__ float sums[32][4];
    for (int k = 0; k < cleared; k++)
        sums[threadIdx.x][k] = 0;
    for (int k = threadIdx.x; k < 256; k += 32)
        tile[k / 16][k % 16] = half_one;
    __syncwarp();
    unsigned a[4];
    LOAD_FOUR_MATRICES(a, &tile[threadIdx.x % 16][threadIdx.x / 16 * 8]);
    const unsigned b[2] = {two_half_ones, two_half_ones};
    MULTIPLY_16_8_16(sums[threadIdx.x], a, b); // here
    out[threadIdx.x] = sums[threadIdx.x][3];   // here
}

int main() {
    on_device<float> out(32);
    multiply<<<1, 32>>>(out);
    return finish(out.is([](int) { return 16; }));
}
