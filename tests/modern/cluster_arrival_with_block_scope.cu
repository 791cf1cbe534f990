// expect: race
// arch: 90
// help: .release.cluster
// An arrival has block scope by default, which does not release a write to another block.
#include "../findings/case.cuh"
#include "ptx.cuh"

__device__ int *in_peer(int *own) {
    return (int *)__cluster_map_shared_rank(own, cluster_rank() ^ 1);
}

__global__ void __cluster_dims__(2, 1, 1) swap(const int *in, int *out) {
    __shared__ int tile[32];
    __shared__ mbarrier ready;
    int t = threadIdx.x, k = global_index();
    if (t == 0)
        MBARRIER_INIT(&ready, 32);
    CLUSTER_SYNC();
    in_peer(tile)[t] = in[k]; // here
#ifdef FIXED
    MBARRIER_ARRIVE_REMOTE(&ready, cluster_rank() ^ 1);
#else
    unsigned peers = address_in_rank(&ready, cluster_rank() ^ 1);
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(peers) : "memory");
#endif
    MBARRIER_WAIT_CLUSTER(&ready, 0);
    out[k] = tile[t]; // here
    CLUSTER_SYNC();
}

int main() {
    on_device<int> in(128, iota), out(128, zero);
    swap<<<4, 32>>>(in, out);
    return finish(out.is([](int k) { return k ^ 32; }));
}
