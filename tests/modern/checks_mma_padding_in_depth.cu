// expect: uninitialized
// arch: 80
// The last column of A stays unwritten, and so spoils every result.
#include "../findings/case.cuh"
#include "matrix.cuh"

#ifdef FIXED
constexpr int depth = 16;
#else
constexpr int depth = 15;
#endif

__global__ void multiply(float *out) {
    __shared__ __align__(16) half_bits tile[16][16];

    for (int k = threadIdx.x; k < 256; k += 32)
        if (k % 16 < depth)
            tile[k / 16][k % 16] = half_one;
    __syncwarp();
    unsigned a[4];
    LOAD_FOUR_MATRICES(a, &tile[threadIdx.x % 16][threadIdx.x / 16 * 8]); // here
    const unsigned b[2] = {two_half_ones, two_half_ones};
    float d[4] = {};
    MULTIPLY_16_8_16(d, a, b); // here
    out[threadIdx.x] = d[0];   // here
}

int main() {
    on_device<float> out(32);
    multiply<<<1, 32>>>(out);
    return finish(out.is([](int) { return 16; }));
}
