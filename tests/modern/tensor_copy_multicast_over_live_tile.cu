// expect: race
// arch: 90
// One block multicasts into a tile that the other may still be reading.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void __cluster_dims__(2, 1, 1) share(MAP_PARAMETER map, int *out) {
    __shared__ __align__(128) int tile[64];
    __shared__ mbarrier full[2];
    if (threadIdx.x == 0) {
        for (int k = 0; k < 2; k++) {
            MBARRIER_INIT(&full[k], 1);
            MBARRIER_ARRIVE_EXPECT_TX(&full[k], sizeof tile);
        }
        FENCE_PROXY_ASYNC();
    }
    CLUSTER_SYNC();
    int sum = 0;
    for (int k = 0; k < 2; k++) {
        if (threadIdx.x == 0 && cluster_rank() == 0)
            TENSOR_LOAD_MULTICAST(tile, &map, 0, 4 * k, &full[k], 3); // here
        MBARRIER_WAIT(&full[k], 0);
        sum += tile[threadIdx.x]; // here
#ifdef FIXED
        CLUSTER_SYNC();
#else
        __syncthreads();
#endif
    }
    out[global_index()] = sum;
    CLUSTER_SYNC();
}

int main() {
    on_device<int> in(128, iota), out(128);
    share<<<2, 64>>>(map_of(in, 16, 8, 16, 4), out);
    return finish(out.is([](int k) { return k % 64 * 2 + 64; }));
}
