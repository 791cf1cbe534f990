// expect: race
// arch: 80
// help: nothing has waited
// An ordinary arrival does not release the thread's copies.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void reverse(const int *in, int *out) {
    __shared__ int tile[64];
    __shared__ mbarrier full;
    int t = threadIdx.x;
    if (t == 0)
        MBARRIER_INIT(&full, 64);
    __syncthreads();
    CP_ASYNC(&tile[t], in + t, 4); // here
#ifdef FIXED
    CP_ASYNC_ARRIVE(&full);
#endif
    MBARRIER_ARRIVE(&full);
    MBARRIER_WAIT(&full, 0);
    out[t] = tile[63 - t]; // here
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    reverse<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 63 - k; }));
}
