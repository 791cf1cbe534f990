// expect: deadlock
// arch: 90
// Every lane arrives, at an mbarrier that expects one arrival.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int arriving = 1;
#else
constexpr int arriving = 32;
#endif

__global__ void stage(const int *in, int *out) {
    __shared__ __align__(16) int tile[32];
    __shared__ mbarrier full;
    if (threadIdx.x == 0) {
        MBARRIER_INIT(&full, 1); // here
        FENCE_PROXY_ASYNC();
    }
    __syncthreads();
    if (threadIdx.x == 0)
        BULK_LOAD(tile, in, sizeof tile, &full);
    if (threadIdx.x < arriving)
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof tile); // here
    if (threadIdx.x == 0)
        MBARRIER_WAIT(&full, 0);
    __syncthreads();
    out[threadIdx.x] = 1;
}

int main() {
    on_device<int> in(32, iota);
    on_device<int> out(32);
    stage<<<1, 32>>>(in, out);
    return finish(out.is(one));
}
