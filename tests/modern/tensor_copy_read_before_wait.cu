// expect: race
// arch: 90
// A barrier stands where the wait for the tile belongs.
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
    __syncthreads();
#ifdef FIXED
    MBARRIER_WAIT(&full, 0);
#endif
    out[threadIdx.x] = tile[threadIdx.x]; // here
    MBARRIER_WAIT(&full, 0);
}

int main() {
    on_device<int> in(64, iota), out(64);
    fetch<<<1, 64>>>(map_of(in, 16, 4, 16, 4), out);
    return finish(out.is(iota));
}
