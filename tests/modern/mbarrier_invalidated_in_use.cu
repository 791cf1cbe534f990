// expect: race
// arch: 80
// help: before it is invalidated
// Thread 0 invalidates the mbarrier after a relaxed count, which does not order the others' waits.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void copy(const int *in, int *out) {
    __shared__ mbarrier done;
    __shared__ int finished;
    int t = threadIdx.x;
    if (t == 0) {
        MBARRIER_INIT(&done, 64);
        finished = 0;
    }
    __syncthreads();
    MBARRIER_ARRIVE(&done);
    MBARRIER_WAIT(&done, 0); // here
    atomicAdd(&finished, 1);
#ifdef FIXED
    __syncthreads();
#else
    while (t == 0 && atomicAdd(&finished, 0) < 64) {
    }
#endif
    if (t == 0)
        MBARRIER_INVAL(&done); // here
    out[t] = in[t];
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    copy<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
