// expect: out-of-bounds
// C has 24 rows, so the second tile of 16 runs past its end.
#include "../findings/case.cuh"

#include <mma.h>

__global__ void multiply_tiles(float *c, const half *a, const half *b) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sums;
    fill_fragment(sums, 0);
    load_matrix_sync(left, a + blockIdx.x * 256, 16);
    load_matrix_sync(right, b, 16);
    mma_sync(sums, left, right, sums);
    store_matrix_sync(c + blockIdx.x * 256, sums, 16, mem_row_major); // here
}

int main() {
#ifdef FIXED
    const int rows = 32;
#else
    const int rows = 24;
#endif
    on_device<half> a(32 * 16, [](int k) { return (float)(k / 16); });
    on_device<half> b(16 * 16, [](int k) { return (float)(k % 16); });
    on_device<float> c(rows * 16);
    multiply_tiles<<<2, 32>>>(c, a, b);
    return finish(c.is([](int k) { return k / 16 * (k % 16) * 16; }));
}
