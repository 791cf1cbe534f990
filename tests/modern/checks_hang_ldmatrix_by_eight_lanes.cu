// expect: barrier
// arch: 80
// Only eight lanes give rows, but all 32 must run the instruction.
#include "../findings/case.cuh"
#include "matrix.cuh"

#ifdef FIXED
constexpr int loading = 32;
#else
constexpr int loading = 8;
#endif

__global__ void load(int *out) {
    __shared__ __align__(16) unsigned tile[8][4];
    tile[threadIdx.x / 4][threadIdx.x % 4] = threadIdx.x;
    __syncwarp();
    unsigned x = 0;
    if (threadIdx.x < loading)
        LOAD_ONE_MATRIX(x, tile[threadIdx.x % 8]); // here
    out[threadIdx.x] = x;
}

int main() {
    on_device<int> out(32);
    load<<<1, 32>>>(out);
    return finish(out.is(iota));
}
