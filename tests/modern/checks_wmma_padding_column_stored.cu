// expect: uninitialized
// Rows of A and columns of B past the edge stay unwritten, and one column too many is kept.
#include "../findings/case.cuh"

#include <mma.h>

#ifdef FIXED
constexpr int kept = 9;
#else
constexpr int kept = 10;
#endif

using namespace nvcuda::wmma;

__global__ void multiply(float *out) {
    __shared__ __align__(32) half x[16][16], y[16][16];
    __shared__ __align__(32) float staged[16][16];
    for (int k = threadIdx.x; k < 256; k += 32) {
        if (k / 16 < 13)
            x[k / 16][k % 16] = 1;
        if (k % 16 < 9)
            y[k / 16][k % 16] = 1;
    }
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, row_major> b;
    fragment<accumulator, 16, 16, 16, float> d;
    fill_fragment(d, 0);
    load_matrix_sync(a, *x, 16);
    load_matrix_sync(b, *y, 16); // here
    mma_sync(d, a, b, d);
    for (int k = 0; k < d.num_elements; k++)
        d.x[k] *= 2;
    store_matrix_sync(*staged, d, 16, mem_row_major);
    __syncwarp();
    for (int k = threadIdx.x; k < 13 * kept; k += 32)
        out[k] = staged[k / kept][k % kept]; // here
}

int main() {
    on_device<float> out(13 * kept);
    multiply<<<1, 32>>>(out);
    return finish(out.is([](int) { return 32; }));
}
