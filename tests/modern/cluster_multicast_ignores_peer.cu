// expect: race
// arch: 90
// The block that multicasts waits for its own readers, but not for its peer's.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void __cluster_dims__(2, 1, 1) sum(const int *in, int *out) {
    __shared__ __align__(16) int tile[32];
    __shared__ mbarrier full[2];
    int t = threadIdx.x, total = 0;
    if (t == 0) {
        MBARRIER_INIT(&full[0], 1);
        MBARRIER_INIT(&full[1], 1);
    }
    CLUSTER_SYNC();
    for (int k = 0; k < 2; k++) {
        if (t == 0)
            MBARRIER_ARRIVE_EXPECT_TX(&full[k], sizeof tile);
        if (t == 0 && cluster_rank() == 0)
            BULK_LOAD_MULTICAST(tile, in + 32 * k, sizeof tile, &full[k], 3); // here
        MBARRIER_WAIT(&full[k], 0);
#ifdef FIXED
        total += tile[t];
        CLUSTER_SYNC();
#else
        CLUSTER_SYNC();
        total += tile[t]; // here
        __syncthreads();
#endif
    }
    out[global_index()] = total;
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    sum<<<2, 32>>>(in, out);
    return finish(out.is([](int k) { return 2 * (k % 32) + 32; }));
}
