// expect: uninitialized
// arch: 80
// Rows of A past the edge stay unwritten, and one of their results is stored.
#include "../findings/case.cuh"
#include "matrix.cuh"

#ifdef FIXED
constexpr int stored_rows = 11;
#else
constexpr int stored_rows = 12;
#endif

__global__ void multiply(float *out) {
    __shared__ __align__(16) half_bits tile[16][16];
    __shared__ float staged[16][8];
    for (int k = threadIdx.x; k < 256; k += 32)
        if (k / 16 < 11)
            tile[k / 16][k % 16] = half_one;
    __syncwarp();
    unsigned a[4];
    LOAD_FOUR_MATRICES(a, &tile[threadIdx.x % 16][threadIdx.x / 16 * 8]); // here
    const unsigned b[2] = {two_half_ones, two_half_ones};
    float d[4] = {};
    MULTIPLY_16_8_16(d, a, b); // here
    for (int k = 0; k < 4; k++)
        staged[row_of_sum(k)][column_of_sum(k)] = 2 * d[k];
    __syncwarp();
    for (int k = threadIdx.x; k < stored_rows * 8; k += 32)
        out[k] = staged[k / 8][k % 8]; // here
}

int main() {
    on_device<float> out(stored_rows * 8);
    multiply<<<1, 32>>>(out);
    return finish(out.is([](int) { return 32; }));
}
