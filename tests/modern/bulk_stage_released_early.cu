// expect: race
// arch: 90
// The consumers release a stage before they have read it.
#include "../findings/case.cuh"
#include "ptx.cuh"

constexpr int trips = 6;

__global__ void sum(const int *in, int *out) {
    __shared__ __align__(16) int ring[2][64];
    __shared__ mbarrier full[2], empty[2];
    int t = threadIdx.x, total = 0;
    if (t == 0) {
        MBARRIER_INIT(&full[0], 1);
        MBARRIER_INIT(&full[1], 1);
        MBARRIER_INIT(&empty[0], 64);
        MBARRIER_INIT(&empty[1], 64);
    }
    __syncthreads();
    for (int k = 0; k < trips; k++) {
        int stage = k % 2, parity = k / 2 % 2;
        if (t == 64) {
            MBARRIER_WAIT(&empty[stage], parity ^ 1);
            MBARRIER_ARRIVE_EXPECT_TX(&full[stage], sizeof ring[0]);
            BULK_LOAD(ring[stage], in + k * 64, sizeof ring[0], &full[stage]); // here
        } else if (t < 64) {
            MBARRIER_WAIT(&full[stage], parity);
#ifndef FIXED
            MBARRIER_ARRIVE(&empty[stage]);
#endif
            total += ring[stage][t]; // here
#ifdef FIXED
            MBARRIER_ARRIVE(&empty[stage]);
#endif
        }
    }
    if (t < 64)
        out[t] = total;
}

int main() {
    on_device<int> in(64 * trips, iota), out(64, zero);
    sum<<<1, 96>>>(in, out);
    return finish(out.is([](int k) { return 6 * k + 15 * 64; }));
}
