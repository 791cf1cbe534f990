// expect: use-after-free
// arch: 90
// help: wait for the phase of every arrival
// The producer's block exits while its peer may still release the last stage.
#include "../findings/case.cuh"
#include "ptx.cuh"

constexpr int trips = 4;

__global__ void __cluster_dims__(2, 1, 1) sum(const int *in, int *out) {
    __shared__ __align__(16) int tile[32];
    __shared__ mbarrier full, empty;
    int t = threadIdx.x, total = 0;
    if (t == 0) {
        MBARRIER_INIT(&full, 1);
        MBARRIER_INIT(&empty, 64);
    }
    CLUSTER_SYNC();
    for (int k = 0; k < trips; k++) {
        if (t == 0)
            MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof tile);
        if (t == 0 && cluster_rank() == 0) {
            MBARRIER_WAIT_CLUSTER(&empty, k % 2 ^ 1);
            BULK_LOAD_MULTICAST(tile, in + 32 * k, sizeof tile, &full, 3);
        }
        MBARRIER_WAIT(&full, k % 2);
        total += tile[t];
        MBARRIER_ARRIVE_REMOTE(&empty, 0); // here
    }
    out[global_index()] = total;
#ifdef FIXED
    if (t == 0 && cluster_rank() == 0)
        MBARRIER_WAIT_CLUSTER(&empty, trips % 2 ^ 1);
#endif
}

int main() {
    on_device<int> in(32 * trips, iota), out(64, zero);
    sum<<<2, 32>>>(in, out);
    return finish(out.is([](int k) { return 4 * (k % 32) + 6 * 32; }));
}
