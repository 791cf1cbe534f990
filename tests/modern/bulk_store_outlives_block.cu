// expect: use-after-free
// arch: 90
// help: cp.async.bulk.wait_group.read 0
// The block exits while its bulk store may still be reading shared memory.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void copy(const int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    int t = threadIdx.x;
    tile[t] = in[t];
    FENCE_PROXY_ASYNC();
    __syncthreads();
    if (t == 0) {
        BULK_STORE(out, tile, sizeof tile); // here
        BULK_COMMIT();
#ifdef FIXED
        BULK_WAIT_READ(0);
#endif
    }
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    copy<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
