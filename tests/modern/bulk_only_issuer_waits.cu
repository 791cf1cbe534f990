// expect: race
// arch: 90
// help: wait on that with parity 0
// Only the thread that started the copy waits for it.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void copy(const int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    __shared__ mbarrier full;
    int t = threadIdx.x;
    if (t == 0)
        MBARRIER_INIT(&full, 1);
    __syncthreads();
    if (t == 0) {
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof tile);
        BULK_LOAD(tile, in, sizeof tile, &full); // here
    }
    __syncthreads();
    if (t == 0)
        MBARRIER_WAIT(&full, 0);
#ifdef FIXED
    __syncthreads();
#endif
    out[t] = tile[t]; // here
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    copy<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
