/* Sound uses of NVIDIA's header libraries, with operators of the user's and tiles that are not
 * full. None may give a finding. -DPART=1 to 4 chooses some. */
#include "expect.cuh"

struct larger {
    __host__ __device__ int operator()(int a, int b) const {
        return a > b ? a : b;
    }
};

struct is_odd {
    __host__ __device__ bool operator()(int a) const {
        return a % 2;
    }
};

struct same_ten {
    __host__ __device__ bool operator()(int a, int b) const {
        return a / 10 == b / 10;
    }
};

struct padded {
    char tag;
    double weight;

    __host__ __device__ padded operator+(padded other) const {
        return {tag > other.tag ? tag : other.tag, weight + other.weight};
    }
};

#if PART <= 2
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/inner_product.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

static void run(int n) {
    thrust::device_vector<int> x(n), y(2 * n), z(2 * n);
    thrust::sequence(x.begin(), x.end());
#if PART == 1
    thrust::device_vector<padded> items(n, padded{1, 2});
    EXPECT(thrust::reduce(x.begin(), x.end(), 0, larger()) == n - 1);
    EXPECT(thrust::reduce(items.begin(), items.end(), padded{}).weight == 2 * n);
    thrust::inclusive_scan(items.begin(), items.end(), items.begin());
    EXPECT(padded(items.back()).weight == 2 * n);
    thrust::exclusive_scan(x.begin(), x.end(), y.begin(), 0, larger());
    thrust::inclusive_scan_by_key(x.begin(), x.end(), x.begin(), y.begin(), same_ten(), larger());
    EXPECT(thrust::reduce_by_key(x.begin(), x.end(), x.begin(), y.begin(), z.begin(), same_ten(),
                                 larger())
                   .first -
               y.begin() ==
           (n + 9) / 10);
    EXPECT(thrust::copy_if(x.begin(), x.end(), y.begin(), is_odd()) - y.begin() == n / 2);
    EXPECT(thrust::unique_copy(x.begin(), x.end(), y.begin(), same_ten()) - y.begin() ==
           (n + 9) / 10);
    EXPECT(*thrust::minmax_element(x.begin(), x.end()).second == n - 1);
    EXPECT(thrust::remove_if(x.begin(), x.end(), is_odd()) - x.begin() == (n + 1) / 2);
#else
    auto by_ten = [] __host__ __device__(int a, int b) { return a / 10 < b / 10; };
    thrust::merge(x.begin(), x.end(), x.begin(), x.end(), y.begin(), by_ten);
    EXPECT(thrust::set_union(x.begin(), x.end(), x.begin(), x.end(), z.begin(), by_ten) -
               z.begin() ==
           n);
    thrust::lower_bound(x.begin(), x.end(), y.begin(), y.end(), z.begin());
    thrust::adjacent_difference(x.begin(), x.end(), z.begin(), larger());
    EXPECT(thrust::stable_partition(x.begin(), x.end(), is_odd()) - x.begin() == n / 2);
    thrust::sort_by_key(x.begin(), x.end(), y.begin());
    thrust::sort_by_key(x.begin(), x.end(), y.begin(), by_ten);
    EXPECT(x.back() / 10 == (n - 1) / 10);
#endif
}
#elif PART == 3
#include <cub/cub.cuh>

struct ascending {
    __device__ bool operator()(int a, int b) const {
        return a < b;
    }
};

__global__ void primitives(int *data, int n, int *out) {
    using load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using store = cub::BlockStore<int, 128, 4, cub::BLOCK_STORE_TRANSPOSE>;
    using raking = cub::BlockReduce<int, 128, cub::BLOCK_REDUCE_RAKING>;
    using by_warps = cub::BlockReduce<padded, 128>;
    using scan = cub::BlockScan<int, 128>;
    using radix = cub::BlockRadixSort<int, 128, 4>;
    using merge = cub::BlockMergeSort<int, 128, 4>;
    using tally = cub::BlockHistogram<int, 128, 4, 16>;
    using narrow = cub::WarpReduce<int, 7>;
    __shared__ union {
        load::TempStorage a;
        store::TempStorage b;
        raking::TempStorage c;
        by_warps::TempStorage d;
        scan::TempStorage e;
        radix::TempStorage f;
        merge::TempStorage g;
        tally::TempStorage h;
        narrow::TempStorage i;
    } room;
    __shared__ int bins[16];
    int items[4], valid = min(n, 512), some = min(n, 90);
    load(room.a).Load(data, items, valid, 15);
    __syncthreads();
    int most = raking(room.c).Reduce(items[0], larger(), some);
    __syncthreads();
    padded all = by_warps(room.d).Sum(padded{1, 1}, some);
    __syncthreads();
    tally(room.h).Histogram(items, bins);
    __syncthreads();
    scan(room.e).InclusiveScan(items, items, larger());
    __syncthreads();
    radix(room.f).Sort(items);
    __syncthreads();
    merge(room.g).Sort(items, ascending(), valid, 1 << 30);
    __syncthreads();
    store(room.b).Store(data, items, valid);
    __syncthreads();
    if (threadIdx.x < 7)
        most += narrow(room.i).Reduce(0, larger(), 5);
    if (threadIdx.x == 0)
        *out = most + (int)all.weight + bins[0];
}

static void run(int n) {
    int *data, *out, result = 0;
    cudaMalloc(&data, n * sizeof(int)), cudaMalloc(&out, sizeof(int));
    cudaMemset(data, 0, n * sizeof(int));
    primitives<<<1, 128>>>(data, n, out);
    cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    EXPECT(result >= min(n, 90) + min(n, 512));
    cudaFree(data), cudaFree(out);
}
#else
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/barrier>
#include <cuda/semaphore>
#include <cuda_fp16.h>
namespace cg = cooperative_groups;

__device__ cuda::binary_semaphore<cuda::thread_scope_device> turn(1);

__global__ void together(int *out, __half *halves, int n) {
    __shared__ cg::block_tile_memory<128> scratch;
    __shared__ int cells[128];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> gate;
    auto block = cg::this_thread_block(scratch);
    auto wide = cg::tiled_partition<64>(block);
    int t = threadIdx.x;
    if (t == 0)
        init(&gate, 128);
    cells[t] = 1;
    block.sync();
    int total = cg::reduce(wide, cells[127 - t], cg::plus<int>()) + cg::inclusive_scan(wide, 0);
    gate.arrive_and_wait();
    cells[t] = 2;
    wide.sync();
    total += cells[t ^ 63];
    if (t % 3 == n % 3) {
        auto active = cg::coalesced_threads();
        total += cg::reduce(active, 0, larger()) + cg::exclusive_scan(active, 0);
        total += cg::reduce(cg::labeled_partition(active, t % 5), 0, cg::plus<int>());
    }
    atomicAdd(&halves[t % 2], __half(1));
    if (t % 50 == 0) {
        turn.acquire();
        *out += total;
        turn.release();
    }
}

static void run(int n) {
    int *out;
    __half *halves;
    cudaMallocManaged(&out, sizeof *out), cudaMallocManaged(&halves, 2 * sizeof *halves);
    *out = 0;
    together<<<3, 128>>>(out, halves, n);
    cudaDeviceSynchronize();
    EXPECT(*out == 9 * 66);
    cudaFree(out), cudaFree(halves);
}
#endif

int main() {
    for (int n : {1, 77, 1000, 20011})
        run(n);
    return verdict();
}
