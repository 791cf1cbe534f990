// expect: race
// arch: 90
// The next box is fetched while other threads may still read the tile.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void add_boxes(MAP_PARAMETER map, int *out) {
    __shared__ __align__(128) int tile[64];
    __shared__ mbarrier full[2];
    set_up(&full[0]);
    set_up(&full[1]);
    int sum = 0;
    for (int k = 0; k < 2; k++) {
        if (threadIdx.x == 0) {
            MBARRIER_ARRIVE_EXPECT_TX(&full[k], sizeof tile);
            TENSOR_LOAD(tile, &map, 0, 4 * k, &full[k]); // here
        }
        MBARRIER_WAIT(&full[k], 0);
        sum += tile[threadIdx.x]; // here
#ifdef FIXED
        __syncthreads();
#endif
    }
    out[threadIdx.x] = sum;
}

int main() {
    on_device<int> in(128, iota), out(64);
    add_boxes<<<1, 64>>>(map_of(in, 16, 8, 16, 4), out);
    return finish(out.is([](int k) { return 2 * k + 64; }));
}
