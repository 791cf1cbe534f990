// expect: uninitialized
// arch: 90
// A reduction adds to memory that was never cleared.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void store(int *out) {
    __shared__ __align__(16) int tile[32];
    if (threadIdx.x < 32)
        tile[threadIdx.x] = 1;
    FENCE_PROXY_ASYNC();
    __syncthreads();
    if (threadIdx.x == 0) {
        BULK_ADD_S32(out, tile, sizeof tile); // here
        BULK_COMMIT();
        BULK_WAIT(0);
    }
}

int main() {
    on_device<int> out(32);
#ifdef FIXED
    cudaMemset(out, 0, 32 * sizeof(int));
#endif
    store<<<1, 32>>>(out);
    return finish(out.is(one));
}
