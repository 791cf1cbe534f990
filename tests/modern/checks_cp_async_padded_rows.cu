// expect: misaligned
// arch: 80
// A padding of one element leaves the rows off the 16 bytes that the copies need.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int pitch = 8;
#else
constexpr int pitch = 5;
#endif

__global__ void last_of_rows(const int *in, int *out) {
    __shared__ __align__(16) int tile[32][pitch];
    CP_ASYNC(tile[threadIdx.x], in + 4 * threadIdx.x, 16); // here
    CP_ASYNC_WAIT_ALL();
    out[threadIdx.x] = tile[threadIdx.x][3] + 1;
}

int main() {
    on_device<int> in(128, iota);
    on_device<int> out(32);
    last_of_rows<<<1, 32>>>(in, out);
    return finish(out.is([](int k) { return 4 * k + 4; }));
}
