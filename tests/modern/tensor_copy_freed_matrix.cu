// expect: use-after-free
// arch: 90
// The map outlives the matrix that it describes.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void fetch(MAP_PARAMETER map, int *out) {
    __shared__ __align__(128) int tile[64];
    __shared__ mbarrier full;
    set_up(&full);
    if (threadIdx.x == 0) {
        MBARRIER_ARRIVE_EXPECT_TX(&full, 64 * sizeof(int));
        TENSOR_LOAD(tile, &map, 0, 0, &full); // here
    }
    MBARRIER_WAIT(&full, 0);
    out[threadIdx.x] = tile[threadIdx.x];
}

int main() {
    on_device<int> in(64, iota), out(64);
    int *old;
    cudaMalloc(&old, 64 * sizeof(int));
    CUtensorMap map = map_of(old, 16, 4, 16, 4);
    cudaFree(old);
#ifdef FIXED
    map = map_of(in, 16, 4, 16, 4);
#endif
    fetch<<<1, 64>>>(map, out);
    return finish(out.is(iota));
}
