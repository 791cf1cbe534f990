// expect: deadlock
// arch: 90
// The bytes are expected, but nothing makes the one arrival.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void stage(const int *in, int *out) {
    __shared__ __align__(16) int tile[32];
    __shared__ mbarrier full;
    if (threadIdx.x == 0) {
        MBARRIER_INIT(&full, 1); // here
        FENCE_PROXY_ASYNC();
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        MBARRIER_EXPECT_TX(&full, sizeof tile); // here
        BULK_LOAD(tile, in, sizeof tile, &full);
#ifdef FIXED
        MBARRIER_ARRIVE(&full);
#endif
    }
    MBARRIER_WAIT(&full, 0); // here
    out[threadIdx.x] = tile[threadIdx.x] + 1;
}

int main() {
    on_device<int> in(32, iota);
    on_device<int> out(32);
    stage<<<1, 32>>>(in, out);
    return finish(out.is([](int k) { return k + 1; }));
}
