// expect: race
// arch: 80
// help: nothing has waited
// An update in place overwrites the source of a copy that is still in flight.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void move(int *in, int *out) {
    __shared__ int tile[64];
    int t = threadIdx.x;
    CP_ASYNC(&tile[t], in + t, 4); // here
#ifdef FIXED
    CP_ASYNC_WAIT_ALL();
#endif
    in[t] = 0; // here
    CP_ASYNC_WAIT_ALL();
    out[t] = tile[t];
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    move<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
