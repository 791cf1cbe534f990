// expect: race
// arch: 90
// help: fence.proxy.async.shared::cta after the write
// The proxy fence comes before the write that it is meant for.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void twice(const int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    int t = threadIdx.x;
    FENCE_PROXY_ASYNC();
    tile[t] = 2 * in[t]; // here
#ifdef FIXED
    FENCE_PROXY_ASYNC();
#endif
    __syncthreads();
    if (t == 0) {
        BULK_STORE(out, tile, sizeof tile); // here
        BULK_COMMIT();
        BULK_WAIT_READ(0);
    }
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    twice<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 2 * k; }));
}
