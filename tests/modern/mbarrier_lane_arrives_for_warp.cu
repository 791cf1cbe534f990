// expect: race
// arch: 80
// One lane arrives for its warp, but has not met the other lanes.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void pass_on(const int *in, int *out) {
    __shared__ int tile[32];
    __shared__ mbarrier ready;
    int t = threadIdx.x;
    if (t == 0)
        MBARRIER_INIT(&ready, 1);
    __syncthreads();
    if (t < 32) {
        tile[t] = in[t]; // here
#ifdef FIXED
        __syncwarp();
#endif
        if (t == 0)
            MBARRIER_ARRIVE(&ready);
    } else {
        MBARRIER_WAIT(&ready, 0);
        out[t - 32] = tile[t - 32]; // here
    }
}

int main() {
    on_device<int> in(32, iota), out(32, zero);
    pass_on<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
