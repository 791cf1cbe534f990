// expect: race
// arch: 90
// help: device scope
// An atomic with cluster scope is not atomic for another cluster.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void __cluster_dims__(2, 1, 1) count(const int *in, int *out) {
#ifdef FIXED
    asm volatile("red.relaxed.gpu.add.s32 [%0], %1;" ::"l"(out), "r"(in[1]));
#else
    asm volatile("red.relaxed.cluster.add.s32 [%0], %1;" ::"l"(out), "r"(in[1])); // here
#endif
}

int main() {
    on_device<int> in(2, iota), out(1, zero);
    count<<<4, 32>>>(in, out);
    return finish(out.is([](int k) { return 128; }));
}
