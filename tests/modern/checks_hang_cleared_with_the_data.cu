// expect: uninitialized
// arch: 80
// The loop that clears the data also clears the mbarrier after it.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int cleared = 32;
#else
constexpr int cleared = 33;
#endif

__global__ void meet(int *out) {
    __shared__ mbarrier storage[33];
    if (threadIdx.x == 0)
        MBARRIER_INIT(&storage[32], 64); // here
    __syncthreads();
    if (threadIdx.x < cleared)
        storage[threadIdx.x] = 0;
    __syncthreads();
    MBARRIER_ARRIVE(&storage[32]); // here
    MBARRIER_WAIT(&storage[32], 0);
    out[threadIdx.x] = 1;
}

int main() {
    on_device<int> out(64);
    meet<<<1, 64>>>(out);
    return finish(out.is(one));
}
