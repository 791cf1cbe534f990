// expect: race
// arch: 80
// help: between that and every other use
// Nothing orders the other threads' arrivals after the init.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void copy(const int *in, int *out) {
    __shared__ mbarrier done;
    int t = threadIdx.x;
    if (t == 0)
        MBARRIER_INIT(&done, 1); // here
#ifdef FIXED
    __syncthreads();
#endif
    if (t == 1)
        MBARRIER_ARRIVE(&done); // here
    __syncthreads();
    out[t] = in[t];
}

int main() {
    on_device<int> in(32, iota), out(32, zero);
    copy<<<1, 32>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
