// expect: race
// arch: 90
// help: with parity 1
// Every trip waits with parity 0, which passes at once from the second trip on.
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
    for (int k = 0; k < 2; k++) {
        if (t == 0) {
            MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof tile);
            BULK_LOAD(tile, in + k * 64, sizeof tile, &full); // here
        }
        __syncthreads();
#ifdef FIXED
        MBARRIER_WAIT(&full, k % 2);
#else
        MBARRIER_WAIT(&full, 0);
#endif
        total += tile[t]; // here
        __syncthreads();
    }
    out[t] = total;
    MBARRIER_WAIT(&full, 1);
}

int main() {
    on_device<int> in(128, iota), out(64, zero);
    sum<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 2 * k + 64; }));
}
