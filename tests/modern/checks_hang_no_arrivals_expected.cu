// expect: barrier
// arch: 80
// The count of whole warpgroups rounds down to 0.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int group = 64;
#else
constexpr int group = 128;
#endif

__global__ void meet(int *out) {
    __shared__ mbarrier met[2];
    if (threadIdx.x == 0)
        MBARRIER_INIT(met, blockDim.x / group); // here
    __syncthreads();
    if (threadIdx.x == 0)
        MBARRIER_ARRIVE(met);
    MBARRIER_WAIT(met, 0);
    out[threadIdx.x] = 1;
}

int main() {
    on_device<int> out(64);
    meet<<<1, 64>>>(out);
    return finish(out.is(one));
}
