// expect: deadlock
// arch: 80
// Without .noinc, the arrivals of cp.async do not count towards the 32 that are expected.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void stage(const int *in, int *out) {
    __shared__ int tile[32];
    __shared__ mbarrier full;
    if (threadIdx.x == 0)
        MBARRIER_INIT(&full, 32); // here
    __syncthreads();
    CP_ASYNC(&tile[threadIdx.x], in + threadIdx.x, 4);
#ifdef FIXED
    CP_ASYNC_ARRIVE_NOINC(&full);
#else
    CP_ASYNC_ARRIVE(&full); // here
#endif
    MBARRIER_WAIT(&full, 0); // here
    out[threadIdx.x] = tile[31 - threadIdx.x];
}

int main() {
    on_device<int> in(32, one);
    on_device<int> out(32);
    stage<<<1, 32>>>(in, out);
    return finish(out.is(one));
}
