// expect: race
// A warp refills its half of the tile while the other may still be loading the whole as a fragment.
#include "../findings/case.cuh"

#include <mma.h>

__global__ void add_squares(float *out) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half tile[256];
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sums;
    fill_fragment(sums, 0);
    fill_fragment(right, 1);
    for (int step = 1; step <= 2; step++) {
        for (int k = threadIdx.x; k < 256; k += 64)
            tile[k] = (float)(step * step); // here
        __syncthreads();
        load_matrix_sync(left, tile, 16); // here
        mma_sync(sums, left, right, sums);
#ifdef FIXED
        __syncthreads();
#endif
    }
    store_matrix_sync(out + threadIdx.x / 32 * 256, sums, 16, mem_row_major);
}

int main() {
    on_device<float> out(512);
    add_squares<<<1, 64>>>(out);
    return finish(out.is([](int) { return 16 * (1 + 4); }));
}
