// expect: race
// arch: 90
// The tile is filled again before the reduction has read it.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void add_twice(MAP_PARAMETER map) {
    __shared__ __align__(128) int tile[64];
    for (int k = 1; k <= 2; k++) {
        tile[threadIdx.x] = k * threadIdx.x; // here
        FENCE_PROXY_ASYNC();
        __syncthreads();
        if (threadIdx.x == 0) {
            TENSOR_ADD(&map, 0, 0, tile); // here
            BULK_COMMIT();
#ifdef FIXED
            BULK_WAIT_READ(0);
#else
            BULK_WAIT_READ(1);
#endif
        }
        __syncthreads();
    }
    BULK_WAIT(0);
}

int main() {
    on_device<int> out(64, zero);
    add_twice<<<1, 64>>>(map_of(out, 16, 4, 16, 4));
    return finish(out.is([](int k) { return 3 * k; }));
}
