// expect: race
// arch: 90
// help: wait on that with parity 0
// The cluster's barrier does not wait for st.async.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void __cluster_dims__(2, 1, 1) swap(const int *in, int *out) {
    __shared__ int tile[32];
    __shared__ mbarrier full;
    int t = threadIdx.x, k = global_index();
    if (t == 0)
        MBARRIER_INIT(&full, 1);
    CLUSTER_SYNC();
    if (t == 0)
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof tile);
    ST_ASYNC(&tile[t], in[k], &full, cluster_rank() ^ 1); // here
    CLUSTER_SYNC();
#ifdef FIXED
    MBARRIER_WAIT_CLUSTER(&full, 0);
#endif
    out[k] = tile[t]; // here
    MBARRIER_WAIT_CLUSTER(&full, 0);
}

int main() {
    on_device<int> in(128, iota), out(128, zero);
    swap<<<4, 32>>>(in, out);
    return finish(out.is([](int k) { return k ^ 32; }));
}
