// expect: race
// arch: 80
// help: counts only for the thread
// A wait covers only the thread's own copies, even within a warp.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void swap(const int *in, int *out) {
    __shared__ int tile[64];
    int t = threadIdx.x;
    CP_ASYNC(&tile[t], in + t, 4); // here
    CP_ASYNC_WAIT_ALL();
#ifdef FIXED
    __syncwarp();
#endif
    out[t] = tile[t ^ 1]; // here
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    swap<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k ^ 1; }));
}
