// expect: race
// arch: 90
// A fence and a flag do not publish a bulk store that has not completed.
#include "../findings/case.cuh"
#include "ptx.cuh"

__device__ int flag;

__global__ void hand_over(int *in, int *out) {
    __shared__ __align__(16) int tile[64];
    int t = threadIdx.x;
    tile[t] = in[t];
    FENCE_PROXY_ASYNC();
    __syncthreads();
    if (t == 0 && blockIdx.x == 0) {
        BULK_STORE(in + 64, tile, sizeof tile); // here
        BULK_COMMIT();
#ifdef FIXED
        BULK_WAIT(0);
#endif
        __threadfence();
        atomicExch(&flag, 1);
        BULK_WAIT(0);
    } else if (t == 0) {
        while (!atomicAdd(&flag, 0)) {
        }
        __threadfence();
    }
    __syncthreads();
    if (blockIdx.x == 1)
        out[t] = in[64 + t]; // here
}

int main() {
    on_device<int> in(128, iota), out(64, zero);
    hand_over<<<2, 64>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
