// expect: uninitialized
// arch: 80
// The mbarrier is invalidated, and then used for one more phase.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void meet(int *out) {
    __shared__ mbarrier met[2];
    if (threadIdx.x == 0)
        MBARRIER_INIT(met, 64);
    __syncthreads();
#ifndef FIXED
    if (threadIdx.x == 0)
        MBARRIER_INVAL(met); // here
#endif
    __syncthreads();
    MBARRIER_ARRIVE(met); // here
    MBARRIER_WAIT(met, 0);
    out[threadIdx.x] = 1;
}

int main() {
    on_device<int> out(64);
    meet<<<1, 64>>>(out);
    return finish(out.is(one));
}
