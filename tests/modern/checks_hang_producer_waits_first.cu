// expect: deadlock
// arch: 80
// The first wait for an empty buffer has the parity of a phase that nothing completes.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int first_parity = 1;
#else
constexpr int first_parity = 0;
#endif

__global__ void meet(int *out) {
    __shared__ mbarrier met[2];
    if (threadIdx.x < 2)
        MBARRIER_INIT(&met[threadIdx.x], 32); // here
    __syncthreads();
    if (threadIdx.x < 32) {
        MBARRIER_WAIT(&met[0], first_parity); // here
        MBARRIER_ARRIVE(&met[1]);
    } else {
        MBARRIER_WAIT(&met[1], 0); // here
    }
    out[threadIdx.x] = 1;
}

int main() {
    on_device<int> out(64);
    meet<<<1, 64>>>(out);
    return finish(out.is(one));
}
