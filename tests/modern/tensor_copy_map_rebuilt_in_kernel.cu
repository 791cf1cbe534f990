// expect: clean
// arch: 90a
// A warp edits a map in shared memory and publishes it, as CUTLASS's grouped products do. The
// box is swizzled, and hangs over the matrix's left edge.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void fetch(MAP_PARAMETER model, CUtensorMap *map, int *in, int *out) {
    __shared__ CUtensorMap draft;
    __shared__ __align__(1024) int tile[8 * 32];
    __shared__ mbarrier full;
    set_up(&full);
    ((int *)&draft)[threadIdx.x] = ((const int *)&model)[threadIdx.x];
    __syncwarp();
    if (threadIdx.x == 0)
        asm volatile("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
                     "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 1, 8;" ::"r"(
                         SHARED_ADDRESS(&draft)),
                     "l"(in)
                     : "memory");
    __syncwarp();
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu"
                 ".sync.aligned [%0], [%1], 128;" ::"l"(map),
                 "r"(SHARED_ADDRESS(&draft))
                 : "memory");
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
    if (threadIdx.x == 0) {
        asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {0, 0}];" ::"l"(map)
                     : "memory");
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof tile);
        TENSOR_LOAD(tile, map, -4, 0, &full);
    }
    MBARRIER_WAIT(&full, 0);
    for (int row = 0; row < 8; row++)
        out[row * 32 + threadIdx.x] = tile[row * 32 + (threadIdx.x ^ 4 * row)];
}

int main() {
    on_device<int> other(32), in(256, iota), out(256);
    on_device<CUtensorMap> map(1);
    fetch<<<1, 32>>>(map_of(other, 32, 1, 32, 8, CU_TENSOR_MAP_SWIZZLE_128B), map, in, out);
    return finish(out.is([](int k) { return k % 32 < 4 ? 0 : k - 4; }));
}
