// expect: uninitialized
// The accumulators are loaded from a tile that was never cleared.
#include "../findings/case.cuh"

#include <mma.h>

using namespace nvcuda::wmma;

__global__ void multiply(float *out) {
    __shared__ __align__(32) half tile[16][16];
    __shared__ __align__(32) float sums[16][16];
    for (int k = threadIdx.x; k < 256; k += 32) {
        tile[k / 16][k % 16] = 1;
#ifdef FIXED
        sums[k / 16][k % 16] = 0;
#endif
    }
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> d;
    load_matrix_sync(a, *tile, 16);
    load_matrix_sync(b, *tile, 16);
    load_matrix_sync(d, *sums, 16, mem_row_major); // here
    mma_sync(d, a, b, d);                          // here
    store_matrix_sync(out, d, 16, mem_row_major);  // here
}

int main() {
    on_device<float> out(256);
    multiply<<<1, 32>>>(out);
    return finish(out.is([](int) { return 16; }));
}
