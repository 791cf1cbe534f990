// expect: race
// arch: 90
// help: cluster scope
// An atomic with block scope is not atomic for the other block of the cluster.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void __cluster_dims__(2, 1, 1) count(const int *in, int *out) {
    __shared__ int total;
    if (threadIdx.x == 0)
        total = 0;
    CLUSTER_SYNC();
    unsigned leaders = address_in_rank(&total, 0);
#ifdef FIXED
    asm volatile("red.relaxed.cluster.shared::cluster.add.s32 [%0], 1;" ::"r"(leaders));
#else
    asm volatile("red.relaxed.cta.shared::cluster.add.s32 [%0], 1;" ::"r"(leaders)); // here
#endif
    CLUSTER_SYNC();
    if (cluster_rank() == 0)
        out[threadIdx.x] = total + in[0];
}

int main() {
    on_device<int> in(32, iota), out(32, zero);
    count<<<2, 32>>>(in, out);
    return finish(out.is([](int k) { return 64; }));
}
