// expect: barrier
// arch: 90
// The halves of a warp come to different arrivals that are .aligned.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int split = 32;
#else
constexpr int split = 16;
#endif

__global__ void __cluster_dims__(2) meet(int *out) {
    if (threadIdx.x < split) {
        asm volatile("barrier.cluster.arrive.aligned;" ::: "memory"); // here
    } else {
        asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory"); // here
    }
    asm volatile("barrier.cluster.wait;" ::: "memory");
    out[global_index()] = 1;
}

int main() {
    on_device<int> out(64);
    meet<<<2, 32>>>(out);
    return finish(out.is(one));
}
