// expect: uninitialized
// arch: 80
// A copy brings elements that nothing has written.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int cleared = 32;
#else
constexpr int cleared = 24;
#endif

__global__ void stage(const int *in, int *out) {
    __shared__ int tile[32];
    CP_ASYNC(&tile[threadIdx.x], in + threadIdx.x, 4); // here
    CP_ASYNC_WAIT_ALL();
    out[threadIdx.x] = tile[threadIdx.x] + 1; // here
}

int main() {
    on_device<int> in(32);
    on_device<int> out(32);
    cudaMemset(in, 0, cleared * sizeof(int));
    stage<<<1, 32>>>(in, out);
    return finish(out.is(one));
}
