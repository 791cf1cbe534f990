// expect: barrier
// arch: 80
// The lanes that have no result to store return before the product.
#include "../findings/case.cuh"
#include "matrix.cuh"

#ifdef FIXED
constexpr bool returns_early = false;
#else
constexpr bool returns_early = true;
#endif

__global__ void multiply(float *out) {
    if (returns_early && threadIdx.x >= 20)
        return;
    const unsigned a[4] = {two_half_ones, two_half_ones, two_half_ones, two_half_ones};
    float d[4] = {};
    MULTIPLY_16_8_16(d, a, a); // here
    if (threadIdx.x < 20)
        out[threadIdx.x] = d[0];
}

int main() {
    on_device<float> out(20);
    multiply<<<1, 32>>>(out);
    return finish(out.is([](int) { return 16; }));
}
