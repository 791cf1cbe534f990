// expect: deadlock
// arch: 80
// The mbarrier expects a warp more than the block has.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int expected = 64;
#else
constexpr int expected = 96;
#endif

__global__ void meet(int *out) {
    __shared__ mbarrier met[2];
    if (threadIdx.x == 0)
        MBARRIER_INIT(&met[1], expected); // here
    __syncthreads();
    MBARRIER_ARRIVE(&met[1]);  // here
    MBARRIER_WAIT(&met[1], 0); // here
    out[threadIdx.x] = 1;
}

int main() {
    on_device<int> out(64);
    meet<<<1, 64>>>(out);
    return finish(out.is(one));
}
