// expect: race
// arch: 80
// help: cp.async.wait_group 0
// Copies are not ordered with each other, even those of one thread in different groups.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void latest(const int *in, int *out) {
    __shared__ int tile[64];
    int t = threadIdx.x;
    CP_ASYNC(&tile[t], in + t, 4); // here
    CP_ASYNC_COMMIT();
#ifdef FIXED
    CP_ASYNC_WAIT(0);
#endif
    CP_ASYNC(&tile[t], in + 64 + t, 4); // here
    CP_ASYNC_WAIT_ALL();
    out[t] = tile[t];
}

int main() {
    on_device<int> in(128, iota), out(64, zero);
    latest<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 64 + k; }));
}
