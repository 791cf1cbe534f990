// expect: use-after-free
// arch: 90
// help: the source must stay
// A block exits while a copy to its peer may still be reading its shared memory.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void __cluster_dims__(2, 1, 1) swap(const int *in, int *out) {
    __shared__ __align__(16) int sent[32], received[32];
    __shared__ mbarrier full;
    int t = threadIdx.x, k = global_index();
    sent[t] = in[k];
    FENCE_PROXY_ASYNC();
    if (t == 0)
        MBARRIER_INIT(&full, 1);
    CLUSTER_SYNC();
    if (t == 0) {
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof sent);
        BULK_SEND(received, sent, sizeof sent, &full, cluster_rank() ^ 1); // here
    }
    MBARRIER_WAIT_CLUSTER(&full, 0);
    out[k] = received[t];
#ifdef FIXED
    CLUSTER_SYNC();
#endif
}

int main() {
    on_device<int> in(128, iota), out(128, zero);
    swap<<<4, 32>>>(in, out);
    return finish(out.is([](int k) { return k ^ 32; }));
}
