// expect: deadlock
// arch: 90
// Only the bytes inside the matrix are expected, but a load also counts those that it fills.
#include "../findings/case.cuh"
#include "hopper.cuh"

#ifdef FIXED
constexpr int counted_rows = 4;
#else
constexpr int counted_rows = 3;
#endif

__global__ void fetch(MAP_PARAMETER map, int *out) {
    __shared__ __align__(128) int tile[64];
    __shared__ mbarrier full;
    set_up(&full);
    if (threadIdx.x == 0) {
        MBARRIER_ARRIVE_EXPECT_TX(&full, counted_rows * 16 * sizeof(int));
        TENSOR_LOAD(tile, &map, 0, 0, &full);
    }
    MBARRIER_WAIT(&full, 0); // here
    out[threadIdx.x] = tile[threadIdx.x];
}

int main() {
    on_device<int> in(48, iota), out(64);
    fetch<<<1, 64>>>(map_of(in, 16, 3, 16, 4), out);
    return finish(out.is([](int k) { return k < 48 ? k : 0; }));
}
