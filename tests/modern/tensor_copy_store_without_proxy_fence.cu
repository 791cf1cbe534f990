// expect: race
// arch: 90
// The threads' writes reach the barrier, but no fence shows them to the tensor store.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void put(MAP_PARAMETER map) {
    __shared__ __align__(128) int tile[64];
    tile[threadIdx.x] = threadIdx.x; // here
#ifdef FIXED
    FENCE_PROXY_ASYNC();
#endif
    __syncthreads();
    if (threadIdx.x == 0) {
        TENSOR_STORE(&map, 0, 0, tile); // here
        BULK_COMMIT();
        BULK_WAIT_READ(0);
    }
}

int main() {
    on_device<int> out(64);
    put<<<1, 64>>>(map_of(out, 16, 4, 16, 4));
    return finish(out.is(iota));
}
