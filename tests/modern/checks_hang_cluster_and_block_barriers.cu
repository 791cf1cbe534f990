// expect: deadlock
// arch: 90
// One warp waits for the cluster while the other waits for the block.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void __cluster_dims__(2) meet(int *out) {
#ifdef FIXED
    CLUSTER_SYNC();
#else
    if (threadIdx.x < 32)
        CLUSTER_SYNC(); // here
#endif
    __syncthreads(); // here
    out[global_index()] = 1;
}

int main() {
    on_device<int> out(128);
    meet<<<2, 64>>>(out);
    return finish(out.is(one));
}
