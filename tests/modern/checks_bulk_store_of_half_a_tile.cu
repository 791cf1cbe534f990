// expect: uninitialized
// arch: 90
// Half of a tile is written, and all of it is copied to managed memory.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int written = 32;
#else
constexpr int written = 16;
#endif

__global__ void store(int *out) {
    __shared__ __align__(16) int tile[32];
    if (threadIdx.x < written)
        tile[threadIdx.x] = 1;
    FENCE_PROXY_ASYNC();
    __syncthreads();
    if (threadIdx.x == 0) {
        BULK_STORE(out, tile, sizeof tile); // here
        BULK_COMMIT();
        BULK_WAIT(0);
    }
}

int main() {
    int *out;
    cudaMallocManaged(&out, 32 * sizeof *out);
    store<<<1, 32>>>(out);
    cudaDeviceSynchronize();
    const bool is_right = out[31] == 1;
    cudaFree(out);
    return finish(is_right);
}
