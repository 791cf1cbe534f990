// expect: uninitialized
// arch: 80
// Only the first of two mbarriers is initialised.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int initialised = 2;
#else
constexpr int initialised = 1;
#endif

__global__ void meet(int *out) {
    __shared__ mbarrier met[2];
    if (threadIdx.x < initialised)
        MBARRIER_INIT(&met[threadIdx.x], 64);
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
