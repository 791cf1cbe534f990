// Threads that work together: lanes, warps, blocks and grids, and waits between each.
#include "expect.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>

namespace cg = cooperative_groups;

__device__ __noinline__ int swap_with_neighbour(int x) {
    return __shfl_xor_sync(~0u, x, 1);
}

__global__ void lanes(int rounds) {
    int lane = threadIdx.x % 32, x = 0;
    for (int k = 0; k < (lane == 5 ? rounds : 1); k++)
        x = x * 3 % 1001 + 1;
    int expected = 0;
    for (int k = 0; k < rounds; k++)
        expected = expected * 3 % 1001 + 1;
    EXPECT(__shfl_sync(~0u, x, 5) == expected);

    // Lanes meet at different shuffles, and in different calls of one.
    if (lane & 1)
        x = __shfl_xor_sync(~0u, lane, 1) + swap_with_neighbour(10);
    else
        x = __shfl_xor_sync(~0u, 2 * lane, 1) - swap_with_neighbour(20);
    EXPECT(x == (lane & 1 ? 2 * (lane - 1) + 20 : lane + 1 - 10));

    unsigned third = __match_any_sync(~0u, lane % 3);
    EXPECT(third == 0x49249249u << lane % 3 &&
           __ballot_sync(third, lane > 15) == (third & 0xFFFF0000));
    if (lane >= 20)
        return;
    EXPECT(__ballot_sync(~0u, 1) == 0xFFFFF && __all_sync(~0u, lane < 20));
}

__global__ void meet_again(const int *zeros, unsigned *masks) {
    int lane = threadIdx.x, x = 0;
    for (int k = 0; k < 4; k++) {
        if (lane % 4 == k + zeros[k])
            for (int j = 0; j < lane; j++)
                x += zeros[j];
        masks[k] = __activemask() + x;
    }
}

__global__ void take_lock(int *lock, volatile int *count) {
    while (atomicCAS(lock, 0, 1))
        continue;
    __threadfence();
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
}

// Each thread waits for the one before it, or for the one after it.
__global__ void relay(int *baton, bool backwards) {
    int count = gridDim.x * blockDim.x, own = blockIdx.x * blockDim.x + threadIdx.x;
    int turn = backwards ? count - 1 - own : own;
    cuda::atomic_ref<int, cuda::thread_scope_device> shared(*baton);
    while (shared.load(cuda::memory_order_acquire) != turn)
        continue;
    shared.store(turn + 1, cuda::memory_order_release);
}

__global__ void barriers() {
    __shared__ int box;
    int warp = threadIdx.x / 32;
    EXPECT(__syncthreads_count(threadIdx.x % 3 == 0) == 34 && __syncthreads_or(threadIdx.x == 99));
    if (warp >= 2)
        return;
    for (int k = 1; k < 5; k++) {
        if (warp == 0) {
            box = k;
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            EXPECT(box == k);
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    EXPECT(__syncthreads_and(warp < 2));
}

__global__ void groups(int *slots) {
    __shared__ cg::block_tile_memory<128> scratch;
    cg::thread_block block = cg::this_thread_block(scratch);
    auto tile = cg::tiled_partition<8>(block);
    auto wide = cg::tiled_partition<64>(block);
    int rank = tile.thread_rank();
    EXPECT(cg::inclusive_scan(tile, rank) == rank * (rank + 1) / 2);
    EXPECT(cg::reduce(wide, (int)wide.thread_rank(), cg::plus<int>()) == 2016);
    EXPECT(cg::binary_partition(tile, rank < 3).size() == (rank < 3 ? 3 : 5));
    cg::grid_group grid = cg::this_grid();
    for (int round = 1; round < 4; round++) {
        slots[grid.thread_rank()] = round;
        grid.sync();
        EXPECT(slots[grid.size() - 1 - grid.thread_rank()] == round);
        grid.sync();
    }
}

__global__ void wait_for(volatile int *flag, int value) {
    while (*flag != value)
        continue;
    *flag = value + 1;
}

template <class Kernel>
int most_blocks(Kernel kernel, int threads) {
    int each, processors;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, 0));
    OK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    return each * processors;
}

int main() {
    int *data = managed<int>(1 << 20), *slots = data + 64;
    lanes<<<2, 64>>>(50000);
    meet_again<<<1, 32>>>(slots, (unsigned *)data + 4);
    take_lock<<<6, 70>>>(data, data + 1);
    relay<<<3, 40>>>(data + 2, false);
    relay<<<most_blocks(relay, 2), 2>>>(data + 3, true);
    barriers<<<3, 100>>>();
    FINISH();
    EXPECT(data[1] == 420 && data[2] == 120 && data[3] == 2 * most_blocks(relay, 2));
    for (int k = 4; k < 8; k++)
        EXPECT(data[k] == -1);

    void *arguments[] = {&slots};
    int most = most_blocks(groups, 128);
    OK(cudaLaunchCooperativeKernel(groups, most, 128, arguments));
    GIVES(cudaErrorCooperativeLaunchTooLarge,
          cudaLaunchCooperativeKernel(groups, most + 1, 128, arguments));

    // A kernel waits for a later one in another stream, which waits for the host.
    volatile int *flag;
    cudaStream_t first, second;
    OK(cudaMallocHost((void **)&flag, sizeof(int)));
    OK(cudaStreamCreate(&first)), OK(cudaStreamCreate(&second));
    *flag = 0;
    wait_for<<<1, 1, 0, first>>>(flag, 2);
    wait_for<<<1, 1, 0, second>>>(flag, 1);
    GIVES(cudaErrorNotReady, cudaStreamQuery(first));
    *flag = 1;
    FINISH();
    EXPECT(*flag == 3);
    return verdict();
}
