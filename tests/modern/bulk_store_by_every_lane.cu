// expect: race
// arch: 90
// All lanes of a warp may issue the same store, as in CUTLASS. Here their sources differ.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void copy(const int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    int t = threadIdx.x;
    tile[t] = in[t];
    FENCE_PROXY_ASYNC();
    __syncthreads();
    if (t < 32) {
#ifdef FIXED
        BULK_STORE(out, tile, 128);
#else
        BULK_STORE(out, tile + t / 16 * 32, 128); // here
#endif
        BULK_COMMIT();
        BULK_WAIT_READ(0);
    }
}

int main() {
    on_device<int> in(64, iota), out(32, zero);
    copy<<<1, 64>>>(in, out);
    return finish(out.is(iota));
}
