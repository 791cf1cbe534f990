// expect: race
// arch: 80
// help: cp.async.wait_group 0
// __syncthreads does not wait for a copy.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void reverse(const int *in, int *out) {
    __shared__ int tile[64];
    int t = threadIdx.x;
    CP_ASYNC(&tile[t], in + t, 4); // here
    CP_ASYNC_COMMIT();
#ifdef FIXED
    CP_ASYNC_WAIT(0);
#endif
    __syncthreads();
    out[t] = tile[63 - t]; // here
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    reverse<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 63 - k; }));
}
