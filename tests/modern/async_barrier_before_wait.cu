// expect: race
// arch: 80
// help: __syncthreads()
// The barrier comes before the wait, so a thread knows only of its own copy.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void reverse(const int *in, int *out) {
    __shared__ int tile[64];
    int t = threadIdx.x;
    CP_ASYNC(&tile[t], in + t, 4); // here
    __syncthreads();
    CP_ASYNC_WAIT_ALL();
#ifdef FIXED
    __syncthreads();
#endif
    out[t] = tile[63 - t]; // here
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    reverse<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 63 - k; }));
}
