// expect: race
// arch: 90
// help: fence.proxy.async.global
// The copy reads global memory that the kernel wrote, and the fence is only for shared memory.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void round_trip(int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    __shared__ mbarrier full;
    int t = threadIdx.x;
    if (t == 0)
        MBARRIER_INIT(&full, 1);
    __syncthreads();
    in[t] = 3 * t; // here
#ifdef FIXED
    asm volatile("fence.proxy.async.global;" ::: "memory");
#else
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
    __syncthreads();
    if (t == 0) {
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof tile);
        BULK_LOAD(tile, in, sizeof tile, &full); // here
    }
    MBARRIER_WAIT(&full, 0);
    out[t] = tile[t];
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    round_trip<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 3 * k; }));
}
