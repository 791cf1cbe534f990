// expect: uninitialized
// arch: 90
// The box leaves out the tile's last row, which is then used.
#include "../findings/case.cuh"
#include "hopper.cuh"

#ifdef FIXED
constexpr int box_rows = 4;
#else
constexpr int box_rows = 3;
#endif

__global__ void fetch(MAP_PARAMETER map, int *out) {
    __shared__ __align__(128) int tile[64];
    __shared__ mbarrier full;
    set_up(&full);
    if (threadIdx.x == 0) {
        MBARRIER_ARRIVE_EXPECT_TX(&full, box_rows * 16 * sizeof(int));
        TENSOR_LOAD(tile, &map, 0, 0, &full);
    }
    MBARRIER_WAIT(&full, 0);
    out[threadIdx.x] = tile[threadIdx.x] * 2; // here
}

int main() {
    on_device<int> in(64, iota), out(64);
    fetch<<<1, 64>>>(map_of(in, 16, 4, 16, box_rows), out);
    return finish(out.is([](int k) { return 2 * k; }));
}
