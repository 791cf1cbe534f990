// expect: use-after-free
// arch: 90
// help: must wait on the mbarrier
// The loop fetches one tile too many, and the block exits with that copy in flight.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void sum(const int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    __shared__ mbarrier full;
    int t = threadIdx.x;
    int total = 0;
    if (t == 0)
        MBARRIER_INIT(&full, 1);
    __syncthreads();
    for (int k = 0; k <= 2; k++) {
        if (k > 0) {
            MBARRIER_WAIT(&full, (k - 1) % 2);
            total += tile[t];
            __syncthreads();
        }
#ifdef FIXED
        if (k == 2)
            break;
#endif
        if (t == 0) {
            MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof tile);
            BULK_LOAD(tile, in + k * 64, sizeof tile, &full); // here
        }
    }
    out[t] = total;
}

int main() {
    on_device<int> in(192, iota), out(64, zero);
    sum<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 2 * k + 64; }));
}
