// expect: race
// arch: 80
// help: before the operation's start
// With one barrier in each trip, a buffer is refilled while another warp still reads it.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void sum(const int *in, int *out) {
    __shared__ int tile[64];
    int t = threadIdx.x, total = 0;
    for (int k = 0; k < 4; k++) {
        CP_ASYNC(&tile[t], in + k * 64 + t, 4); // here
        CP_ASYNC_WAIT_ALL();
        __syncthreads();
        total += tile[63 - t]; // here
#ifdef FIXED
        __syncthreads();
#endif
    }
    out[t] = total;
}

int main() {
    on_device<int> in(256, iota), out(64, zero);
    sum<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 4 * (63 - k) + 6 * 64; }));
}
