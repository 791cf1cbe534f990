// expect: use-after-free
// arch: 90
// help: after the last access
// Rank 0 reads from a peer that has nothing left to wait for.
#include "../findings/case.cuh"
#include "ptx.cuh"

__device__ int *in_peer(int *own) {
    return (int *)__cluster_map_shared_rank(own, cluster_rank() ^ 1);
}

__global__ void __cluster_dims__(2, 1, 1) add(const int *in, int *out) {
    __shared__ int tile[32];
    int t = threadIdx.x, k = global_index();
    tile[t] = in[k];
    CLUSTER_SYNC();
    if (cluster_rank() == 0)
        out[t] = tile[t] + in_peer(tile)[t]; // here
#ifdef FIXED
    CLUSTER_SYNC();
#endif
}

int main() {
    on_device<int> in(64, iota), out(32, zero);
    add<<<2, 32>>>(in, out);
    return finish(out.is([](int k) { return 2 * k + 32; }));
}
