// NVIDIA's libraries for asynchronous copies. They choose their instructions by the architecture.
// With the argument "hang", a barrier expects a thread too many: never run that on a GPU.
#include "expect.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cub/device/device_transform.cuh>
#include <cuda/annotated_ptr>
#include <cuda/barrier>
#include <cuda/functional>
#include <cuda/pipeline>
#include <cuda_awbarrier.h>
#include <cuda_pipeline.h>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
typedef cuda::barrier<cuda::thread_scope_block> block_barrier;

enum { THREADS = 64, TILES = 5, COUNT = THREADS * TILES, STAGES = 2 };

// Each kernel reverses every tile, so that threads read what others have copied.
static __device__ void put_reversed(int *out, int tile, const int *values) {
    out[tile * THREADS + threadIdx.x] = values[THREADS - 1 - threadIdx.x];
}

template <int alignment>
__global__ void with_barrier(const int *in, int *out) {
    __shared__ __align__(16) int values[THREADS];
    __shared__ block_barrier barrier;
    const auto block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, THREADS);
#if __CUDA_ARCH__ >= 900
    cuda::device::experimental::fence_proxy_async_shared_cta();
#endif
    block.sync();
    for (int tile = 0; tile < TILES; tile++) {
        cuda::memcpy_async(block, values, in + tile * THREADS,
                           cuda::aligned_size_t<alignment>(sizeof values), barrier);
        barrier.arrive_and_wait();
        put_reversed(out, tile, values);
        barrier.wait(barrier.arrive());
    }
}

__global__ void with_pipeline(const int *in, int *out) {
    __shared__ __align__(16) int values[STAGES][THREADS];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
    const auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int tile = 0, fetched = 0; tile < TILES; tile++) {
        for (; fetched < TILES && fetched < tile + STAGES; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, values[fetched % STAGES], in + fetched * THREADS,
                               sizeof values[0], pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        put_reversed(out, tile, values[tile % STAGES]);
        pipeline.consumer_release();
    }
}

// The first warp copies, and the second consumes.
__global__ void with_roles(const int *in, int *out) {
    __shared__ __align__(16) int2 values[STAGES][THREADS / 2];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, (size_t)32);
    const int lane = threadIdx.x % 32;
    for (int tile = 0; tile < TILES; tile++) {
        int2 *stage = values[tile % STAGES];
        if (threadIdx.x < 32) {
            pipeline.producer_acquire();
            cuda::memcpy_async(stage + lane, (const int2 *)(in + tile * THREADS) + lane,
                               sizeof(int2), pipeline);
            pipeline.producer_commit();
        } else {
            pipeline.consumer_wait();
            out[tile * THREADS + 2 * lane] = stage[31 - lane].y;
            out[tile * THREADS + 2 * lane + 1] = stage[31 - lane].x;
            pipeline.consumer_release();
        }
    }
}

__global__ void with_thread_pipeline(const int *in, int *out) {
    __shared__ int values[TILES][THREADS];
    auto pipeline = cuda::make_pipeline();
    for (int tile = 0; tile < TILES; tile++) {
        pipeline.producer_acquire();
        cuda::memcpy_async(&values[tile][threadIdx.x], in + tile * THREADS + threadIdx.x,
                           sizeof(int), pipeline);
        pipeline.producer_commit();
    }
    for (int tile = 0; tile < TILES; tile++) {
        pipeline.consumer_wait();
        __syncthreads();
        put_reversed(out, tile, values[tile]);
        pipeline.consumer_release();
    }
}

__global__ void with_groups(const int *in, int *out) {
    __shared__ __align__(16) int values[TILES][THREADS];
    const auto block = cg::this_thread_block();
    cg::memcpy_async(block, values[0], in, sizeof values[0]);
    for (int tile = 1; tile < TILES; tile++) {
        cg::memcpy_async(block, values[tile], in + tile * THREADS, sizeof values[0]);
        cg::wait_prior<1>(block);
        put_reversed(out, tile - 1, values[tile - 1]);
    }
    cg::wait(block);
    put_reversed(out, TILES - 1, values[TILES - 1]);
}

__global__ void with_primitives(const int *in, int *out) {
    __shared__ int values[TILES][THREADS];
    __shared__ __mbarrier_t barrier;
    if (threadIdx.x == 0)
        __mbarrier_init(&barrier, THREADS);
    __syncthreads();
    for (int tile = 0; tile < TILES; tile++) {
        __pipeline_memcpy_async(&values[tile][threadIdx.x], in + tile * THREADS + threadIdx.x, 4);
        __pipeline_arrive_on(&barrier);
        const __mbarrier_token_t token = __mbarrier_arrive(&barrier);
        while (!__mbarrier_test_wait(&barrier, token))
            continue;
        put_reversed(out, tile, values[tile]);
    }
}

__global__ void with_access_properties(const int *in, int *out) {
    const cuda::annotated_ptr<const int, cuda::access_property::streaming> from(in);
    const cuda::annotated_ptr<int, cuda::access_property> to(
        out, cuda::access_property(cuda::access_property::persisting{}, 0.5F));
    for (int first = 0; first < COUNT; first += THREADS)
        to[first + threadIdx.x] = from[first + THREADS - 1 - threadIdx.x];
}

// One more thread is expected than there is.
__global__ void lack_a_thread(bool has_timeout) {
    __shared__ block_barrier barrier;
    if (threadIdx.x == 0)
        init(&barrier, THREADS + 1);
    __syncthreads();
    if (has_timeout)
        EXPECT(!barrier.try_wait_for(barrier.arrive(), cuda::std::chrono::milliseconds(200)));
    else
        barrier.arrive_and_wait(); // hangs
}

static void transform() {
    const int SIZE = 20001;
    int *a = managed<int>(SIZE + 1);
    short *b = managed<short>(SIZE + 3);
    int *sums = managed<int>(SIZE);
    for (int k = 0; k < SIZE; k++) {
        a[k + 1] = 3 * k;
        b[k + 3] = k % 100;
    }
    OK(cub::DeviceTransform::Transform(cuda::std::make_tuple(a + 1, b + 3), sums, SIZE,
                                       cuda::proclaim_copyable_arguments(cuda::std::plus<>())));
    FINISH();
    for (int k = 0; k < SIZE; k++)
        EXPECT(sums[k] == 3 * k + k % 100);
}

int main(int argc, char **) {
    lack_a_thread<<<1, THREADS>>>(argc == 1);
    int *in = managed<int>(COUNT);
    for (int k = 0; k < COUNT; k++)
        in[k] = k + 1;
    for (auto kernel :
         {with_barrier<4>, with_barrier<16>, with_pipeline, with_roles, with_thread_pipeline,
          with_groups, with_primitives, with_access_properties}) {
        int *out = managed<int>(COUNT);
        kernel<<<1, THREADS>>>(in, out);
        FINISH();
        for (int k = 0; k < COUNT; k++)
            EXPECT(out[k] == in[k / THREADS * THREADS + THREADS - 1 - k % THREADS]);
    }
    transform();
    return verdict();
}
