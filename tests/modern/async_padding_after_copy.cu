// expect: race
// arch: 80
// help: nothing has waited
// The padding is zeroed while the copy of the same elements is in flight.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void pad(const int *in, int *out) {
    __shared__ int tile[64];
    int t = threadIdx.x;
#ifdef FIXED
    CP_ASYNC_ZFILL(&tile[t], in + t, 4, t < 50 ? 4 : 0);
#else
    CP_ASYNC(&tile[t], in + t, 4); // here
    if (t >= 50)
        tile[t] = 0; // here
#endif
    CP_ASYNC_WAIT_ALL();
    out[t] = tile[t];
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    pad<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k < 50 ? k : 0; }));
}
