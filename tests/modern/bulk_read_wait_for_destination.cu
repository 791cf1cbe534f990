// expect: race
// arch: 90
// help: without .read
// A wait with .read frees the source, and says nothing of the destination.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void round_trip(int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    int t = threadIdx.x;
    tile[t] = in[t];
    FENCE_PROXY_ASYNC();
    __syncthreads();
    if (t == 0) {
        BULK_STORE(in + 64, tile, sizeof tile); // here
        BULK_COMMIT();
#ifdef FIXED
        BULK_WAIT(0);
#else
        BULK_WAIT_READ(0);
#endif
    }
    __syncthreads();
    out[t] = in[64 + t]; // here
}

int main() {
    on_device<int> in(128, iota), out(64, zero);
    round_trip<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
