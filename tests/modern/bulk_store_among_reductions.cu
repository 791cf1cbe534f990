// expect: race
// arch: 90
// Reductions are atomic with each other, but not with the store that is meant to come first.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void total(const int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    int t = threadIdx.x;
    tile[t] = in[t];
    FENCE_PROXY_ASYNC();
    __syncthreads();
    if (t == 0) {
#ifdef FIXED
        BULK_ADD_S32(out, tile, sizeof tile);
#else
        if (blockIdx.x == 0)
            BULK_STORE(out, tile, sizeof tile); // here
        else
            BULK_ADD_S32(out, tile, sizeof tile); // here
#endif
        BULK_COMMIT();
        BULK_WAIT(0);
    }
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    total<<<3, 64>>>(in, out);
    return finish(out.is([](int k) { return 3 * k; }));
}
