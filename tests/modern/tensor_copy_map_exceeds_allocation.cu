// expect: out-of-bounds
// arch: 90
// The map claims a row that was never allocated, so the copy reads it instead of filling it.
#include "../findings/case.cuh"
#include "hopper.cuh"

#ifdef FIXED
constexpr int rows = 3;
#else
constexpr int rows = 4;
#endif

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
    on_device<int> in(48, iota), out(64);
    fetch<<<1, 64>>>(map_of(in, 16, rows, 16, 4), out);
    return finish(out.is([](int k) { return k < 48 ? k : 0; }));
}
