// expect: race
// Reading the tile too early also finds it unwritten, but the race is the one bug.
#include "case.cuh"

__global__ void transpose(const int *in, int *out) {
    __shared__ int tile[16][17];
    int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[y * 16 + x]; // here
#ifdef FIXED
    __syncthreads();
#endif
    out[y * 16 + x] = 2 * tile[x][y]; // here
}

int main() {
    on_device<int> in(256, iota), out(256);
    transpose<<<1, dim3(16, 16)>>>(in, out);
    return finish(out.is([](int k) { return 2 * (k % 16 * 16 + k / 16); }));
}
