// expect: race
// arch: 90
// help: cp.async.bulk.wait_group.read 0
// With one buffer, the wait may leave no store in flight.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void spread(const int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    int t = threadIdx.x;
    for (int k = 0; k < 3; k++) {
        tile[t] = in[t] + 64 * k; // here
        FENCE_PROXY_ASYNC();
        __syncthreads();
        if (t == 0) {
            BULK_STORE(out + 64 * k, tile, sizeof tile); // here
            BULK_COMMIT();
#ifdef FIXED
            BULK_WAIT_READ(0);
#else
            BULK_WAIT_READ(1);
#endif
        }
        __syncthreads();
    }
    if (t == 0)
        BULK_WAIT_READ(0);
}

int main() {
    on_device<int> in(64, iota), out(192, zero);
    spread<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
