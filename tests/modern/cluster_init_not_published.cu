// expect: race
// arch: 90
// help: fence.mbarrier_init
// Without its fence, a relaxed barrier does not publish an mbarrier's init.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void __cluster_dims__(2, 1, 1) meet(const int *in, int *out) {
    __shared__ mbarrier ready;
    int t = threadIdx.x, k = global_index();
    if (t == 0) {
        MBARRIER_INIT(&ready, 1); // here
#ifdef FIXED
        FENCE_MBARRIER_INIT();
#endif
    }
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
    if (t == 0) {
        MBARRIER_ARRIVE_REMOTE(&ready, cluster_rank() ^ 1); // here
        MBARRIER_WAIT_CLUSTER(&ready, 0);
    }
    out[k] = in[k];
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    meet<<<2, 32>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
