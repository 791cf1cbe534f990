// expect: out-of-bounds
// arch: 90
// The last block's neighbour is found without wrapping round.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int ranks = 2;
#else
constexpr int ranks = 3;
#endif

__global__ void __cluster_dims__(2) pass_on(int *out) {
    __shared__ int own;
    own = cluster_rank();
    CLUSTER_SYNC();
    int got;
    const unsigned next = address_in_rank(&own, (cluster_rank() + 1) % ranks);
    asm volatile("ld.shared::cluster.b32 %0, [%1];" : "=r"(got) : "r"(next) : "memory"); // here
    CLUSTER_SYNC();
    out[blockIdx.x] = got;
}

int main() {
    on_device<int> out(2);
    pass_on<<<2, 1>>>(out);
    return finish(out.is([](int k) { return 1 - k; }));
}
