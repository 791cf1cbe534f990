// expect: use-after-free
// arch: 90
// help: before the first use
// A block writes to its peer before it knows that the peer has started.
#include "../findings/case.cuh"
#include "ptx.cuh"

__device__ int *in_peer(int *own) {
    return (int *)__cluster_map_shared_rank(own, cluster_rank() ^ 1);
}

__global__ void __cluster_dims__(2, 1, 1) swap(const int *in, int *out) {
    __shared__ int tile[32];
    int t = threadIdx.x, k = global_index();
#ifdef FIXED
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
#endif
    in_peer(tile)[t] = in[k]; // here
    CLUSTER_SYNC();
    out[k] = tile[t];
}

int main() {
    on_device<int> in(128, iota), out(128, zero);
    swap<<<4, 32>>>(in, out);
    return finish(out.is([](int k) { return k ^ 32; }));
}
