// expect: clean
// arch: 90
// What libcu++ and cooperative groups do beyond the letter of PTX, and CUB's dependent launches.
#include "../findings/case.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/device/device_merge_sort.cuh>
#include <cuda/barrier>

namespace cg = cooperative_groups;
constexpr int threads = 128, tiles = 40;

// The bulk copy overwrites ordinary writes, with no proxy fence.
__global__ void reverse_tiles(int *data) {
    __shared__ alignas(16) int tile[threads];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> full;
    auto block = cg::this_thread_block();
    int t = threadIdx.x;
    if (t == 0)
        init(&full, threads);
    for (int *own = data; own < data + tiles * threads; own += threads) {
        block.sync();
        cuda::memcpy_async(block, tile, own, cuda::aligned_size_t<16>(sizeof tile), full);
        full.arrive_and_wait();
        tile[t] += 1;
        block.sync();
        own[t] = tile[threads - 1 - t];
    }
}

// One lane of each warp acquires, and tells the others by a shuffle.
__global__ void count_in_tiles(int *out) {
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    out[global_index()] = cg::reduce(tile, 1, cg::plus<int>());
}

int main() {
    on_device<int> data(tiles * threads, iota), counts(4 * threads);
    reverse_tiles<<<1, threads>>>(data);
    count_in_tiles<<<4, threads>>>(counts);
    size_t bytes = 0;
    cub::DeviceMergeSort::SortKeys(nullptr, bytes, data.data, data.size, cuda::std::less<int>());
    on_device<char> scratch(bytes);
    cub::DeviceMergeSort::SortKeys(scratch.data, bytes, data.data, data.size,
                                   cuda::std::less<int>());
    return finish(data.is([](int k) { return k + 1; }) && counts.is([](int) { return 64; }));
}
