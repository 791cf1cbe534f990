// expect: race
// arch: 90
// help: passes at once
// A wait with parity 1 passes at once on a new mbarrier.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void copy(const int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    __shared__ mbarrier full;
    int t = threadIdx.x;
    if (t == 0) {
        MBARRIER_INIT(&full, 1);
        FENCE_PROXY_ASYNC();
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof tile);
        BULK_LOAD(tile, in, sizeof tile, &full); // here
    }
    __syncthreads();
#ifdef FIXED
    MBARRIER_WAIT(&full, 0);
#else
    MBARRIER_WAIT(&full, 1);
#endif
    out[t] = tile[t]; // here
    __syncthreads();
    MBARRIER_WAIT(&full, 0);
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    copy<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
