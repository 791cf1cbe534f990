// expect: deadlock
// arch: 80
// A warp returns early, and the mbarrier still counts on it.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void meet(int *out) {
    __shared__ mbarrier met[2];
    if (threadIdx.x == 0)
        MBARRIER_INIT(met, 64); // here
    __syncthreads();
    if (threadIdx.x >= 32) {
        out[threadIdx.x] = 1;
#ifdef FIXED
        MBARRIER_ARRIVE_DROP(met);
#endif
        return;
    }
    MBARRIER_ARRIVE(met);  // here
    MBARRIER_WAIT(met, 0); // here
    out[threadIdx.x] = 1;
}

int main() {
    on_device<int> out(64);
    meet<<<1, 64>>>(out);
    return finish(out.is(one));
}
