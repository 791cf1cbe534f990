// expect: race
// arch: 80
// cp.async.mbarrier.arrive releases the thread's copies, but not its ordinary stores.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void scale(const int *in, int *out) {
    __shared__ int tile[32], factor;
    __shared__ mbarrier full;
    int t = threadIdx.x;
    if (t == 0)
        MBARRIER_INIT(&full, 32);
    __syncthreads();
    if (t < 32) {
        if (t == 0)
            factor = in[3]; // here
        CP_ASYNC(&tile[t], in + t, 4);
#ifdef FIXED
        CP_ASYNC_ARRIVE(&full);
        MBARRIER_ARRIVE(&full);
#else
        CP_ASYNC_ARRIVE_NOINC(&full);
#endif
    } else {
        MBARRIER_WAIT(&full, 0);
        out[t - 32] = tile[t - 32] * factor; // here
    }
}

int main() {
    on_device<int> in(32, iota), out(32, zero);
    scale<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 3 * k; }));
}
