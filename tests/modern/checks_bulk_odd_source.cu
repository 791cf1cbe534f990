// expect: misaligned
// arch: 90
// The copy starts one element into the input.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int first = 4;
#else
constexpr int first = 1;
#endif

__global__ void stage(const int *in, int *out) {
    __shared__ __align__(16) int tile[32];
    __shared__ mbarrier full;
    if (threadIdx.x == 0) {
        MBARRIER_INIT(&full, 1);
        FENCE_PROXY_ASYNC();
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof tile);
        BULK_LOAD(tile, in + first, sizeof tile, &full); // here
    }
    MBARRIER_WAIT(&full, 0);
    out[threadIdx.x] = tile[threadIdx.x] + 1;
}

int main() {
    on_device<int> in(64, iota);
    on_device<int> out(32);
    stage<<<1, 32>>>(in, out);
    return finish(out.is([](int k) { return k + first + 1; }));
}
