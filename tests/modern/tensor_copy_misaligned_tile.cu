// expect: misaligned
// arch: 90
// The tile starts at a multiple of 16 bytes, as a plain bulk copy needs, but not of 128.
#include "../findings/case.cuh"
#include "hopper.cuh"

#ifdef FIXED
constexpr int skipped = 32;
#else
constexpr int skipped = 4;
#endif

__global__ void fetch(MAP_PARAMETER map, int *out) {
    __shared__ __align__(128) int room[96];
    int *tile = room + skipped;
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
    fetch<<<1, 64>>>(map_of(in, 16, 4, 16, 4), out);
    return finish(out.is(iota));
}
