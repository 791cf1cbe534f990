// expect: uninitialized
// arch: 90
// An unwritten row becomes a column, through ldmatrix, movmatrix and stmatrix.
#include "../findings/case.cuh"
#include "matrix.cuh"

#ifdef FIXED
constexpr int columns = 7;
#else
constexpr int columns = 8;
#endif

__global__ void transpose(int *out) {
    __shared__ __align__(16) half_bits from[8][8], to[8][8];
    for (int k = threadIdx.x; k < 7 * 8; k += 32)
        from[k / 8][k % 8] = 1;
    __syncwarp();
    unsigned x;
    LOAD_ONE_MATRIX(x, from[threadIdx.x % 8]); // here
    TRANSPOSE_MATRIX(x);
    STORE_ONE_MATRIX(to[threadIdx.x % 8], x);
    __syncwarp();
    int sum = 0;
    for (int k = 0; k < columns; k++)
        sum += to[threadIdx.x % 8][k]; // here
    out[threadIdx.x] = sum;
}

int main() {
    on_device<int> out(32);
    transpose<<<1, 32>>>(out);
    return finish(out.is([](int) { return 7; }));
}
