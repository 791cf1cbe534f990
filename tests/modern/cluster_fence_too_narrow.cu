// expect: race
// arch: 90
// help: too small a scope
// A flag between the blocks of a cluster needs fences with cluster scope.
#include "../findings/case.cuh"
#include "ptx.cuh"

__device__ int flag;

__global__ void __cluster_dims__(2, 1, 1) hand_over(int *in, int *out) {
    if (cluster_rank() == 0) {
        in[0] = 7; // here
#ifdef FIXED
        asm volatile("fence.acq_rel.cluster;" ::: "memory");
#else
        __threadfence_block();
#endif
        atomicExch(&flag, 1);
    } else {
        while (!atomicAdd(&flag, 0)) {
        }
        asm volatile("fence.acq_rel.cluster;" ::: "memory");
        out[0] = in[0]; // here
    }
}

int main() {
    on_device<int> in(1, iota), out(1, zero);
    hand_over<<<2, 1>>>(in, out);
    return finish(out.is([](int k) { return 7; }));
}
