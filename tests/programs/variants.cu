/* Small variants of bugs inside kernels, and sound kernels that look like them. Model-labelled.
 *
 * The comment before each kernel is its label: "clean", or the kinds of its findings and then,
 * after bars, words that their text must have, or with "!" must not have. "(-G)" marks a bug that
 * the optimiser may remove, and "(optimised)" one that only it makes. Every kernel gets zeroed
 * memory. */
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/atomic>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace cg = cooperative_groups;

#define T ((int)threadIdx.x)
#define B ((int)blockIdx.x)

/* ---- Non-coherent loads ---- */

// race | non-coherent | __ldg
__global__ void ldg_of_own_store(int *x, int *y, int n) {
    x[T] = n;
    y[T] = __ldg(x + T);
}

// race | non-coherent | !__syncthreads
__global__ void ldg_beside_store(int *x, int *y, int) {
    y[T] = __ldg(x + (T ^ 32));
    x[T] = 1;
}

// race | non-coherent
__global__ void ldg_after_handover(int *x, int *y, int) {
    if (B == 0) {
        atomicAdd(x, 1);
        __threadfence();
        atomicExch(y, 1);
        return;
    }
    while (!atomicAdd(y, 0)) {
    }
    __threadfence();
    y[1] = *(volatile int *)x + __ldg((int4 *)x).x;
}

// race (optimised) | non-coherent | __restrict__
__global__ void restrict_overlaps(const int *__restrict__ x, int *__restrict__ y, int n) {
    y[T] = n;
    __syncthreads();
    y[64 + T] = x[T ^ 32];
}

// clean
__global__ void ldg_in_place(int *x, int *, int) {
    int other = __ldg(x + (T ^ 32));
    __syncthreads();
    x[T] = other + 1;
}

// clean
__global__ void ldg_of_neighbours(int *x, int *y, int) {
    x[2 * T] = 1;
    y[T] = __ldg(x + 2 * T + 1);
}

/* ---- Atomics of different sizes ---- */

// race | 8 bytes | 4 bytes | overlap in part | same address and size
__global__ void wide_and_narrow(int *x, int *, int) {
    if (B)
        atomicAdd(x + 1, 1);
    else
        atomicAdd((unsigned long long *)x, 1);
}

// race | overlap in part
__global__ void sizes_in_shared(int *, int *y, int) {
    __shared__ unsigned word;
    if (!T)
        word = 0;
    __syncthreads();
    if (T)
        y[T] = atomicCAS((unsigned short *)&word, 0, 1);
    else
        y[T] = atomicAdd(&word, 1);
}

// race | volatile read of 4 bytes
__global__ void half_of_a_counter(int *x, int *y, int) {
    if (B)
        *y = *(volatile int *)x;
    else
        atomicAdd((unsigned long long *)x, 1);
}

// clean
__global__ void sizes_in_turn(int *x, int *, int) {
    atomicAdd(x + T % 2, 1);
    __syncthreads();
    atomicAdd((unsigned long long *)x, 1);
}

// clean
__global__ void narrow_atomics_of_libraries(int *x, int *y, int) {
    cuda::atomic_ref<unsigned short, cuda::thread_scope_device> own(((unsigned short *)x)[T % 2]);
    y[T] = T % 4 < 2 ? own.fetch_add(1) : own.load();
    if (T % 2) {
        atomicAdd((__half2 *)(x + 1), __float2half2_rn(1));
        atomicAdd((__nv_bfloat162 *)(x + 2), __float2bfloat162_rn(1));
    } else {
        atomicAdd((__half *)(x + 1), __float2half(1));
        atomicAdd((__nv_bfloat16 *)(x + 2), __float2bfloat16(1));
    }
}

/* ---- Volatile stores ---- */

// race | volatile write | atomicAdd
__global__ void volatile_names(int *x, int *, int) {
    *(volatile int *)x = B;
}

// race | volatile write
__global__ void volatile_count_in_warp(int *x, int *, int) {
    volatile int *count = x;
    *count += 1;
}

// race | two blocks
__global__ void volatile_sum_in_loop(int *x, int *y, int n) {
    volatile int *sum = x;
    for (int k = 0; k < n; k++)
        *sum = *sum * 3 + y[k] + 1;
}

// race | two blocks
__global__ void volatile_maximum(int *x, int *y, int n) {
    volatile int *most = x;
    for (int k = 0; k < n; k++)
        if (y[k] + B + 1 > *most)
            *most = y[k] + B + 1;
}

// race | both sides
__global__ void volatile_under_bare_lock(int *x, int *y, int) {
    while (atomicCAS(y, 0, 1)) {
    }
    *(volatile int *)x = B;
    atomicExch(y, 0);
}

// clean
__global__ void volatile_flag(int *x, int *, int) {
    volatile int *found = x;
    found[0] = 1;
    if (!found[1])
        found[1] = 7;
}

// clean
__global__ void volatile_turns(int *x, int *, int n) {
    volatile int *turn = x;
    for (int round = 0; round < n; round++) {
        while (*turn != round * gridDim.x + B) {
        }
        *turn += 1;
    }
}

__device__ __noinline__ int peek(volatile int *at) {
    return *at;
}

// clean
__global__ void volatile_turns_by_helper(int *x, int *, int) {
    for (bool is_done = false; !is_done;) {
        if (peek(x) == B) {
            *(volatile int *)x = B + 1;
            is_done = true;
        }
    }
}

// clean
__global__ void volatile_release(int *x, int *y, int) {
    while (atomicCAS(y, 0, B + 1)) {
    }
    __threadfence();
    x[0]++;
    __threadfence();
    *(volatile int *)y = 0;

    int ticket = atomicAdd(y + 1, 1);
    volatile int *serving = y + 2;
    while (*serving != ticket) {
    }
    __threadfence();
    x[1]++;
    __threadfence();
    *serving = ticket + 1;
}

// clean
__global__ void volatile_last_block(int *x, int *y, int) {
    __shared__ bool is_last;
    volatile int *sums = x;
    if (!T) {
        sums[B] = B + 1;
        __threadfence();
        is_last = atomicInc((unsigned *)y, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && T == 1)
        sums[0] = sums[0] + sums[1] + sums[2];
}

/* ---- Barriers that are skipped ---- */

// barrier | skip a barrier
__global__ void late_warp_skips(int *x, int *, int) {
    if (T < 32)
        __syncthreads();
    x[T] = 1;
}

// barrier | skip a barrier
__global__ void early_warp_skips(int *x, int *, int) {
    if (T >= 32)
        __syncthreads();
    x[T] = 1;
}

// barrier | skip a barrier
__global__ void skips_by_else(int *x, int *y, int n) {
    if (T < n) {
        y[T] = 2;
        __syncthreads();
    } else {
        atomicAdd(x, 1);
    }
}

// barrier | skip a barrier
__global__ void skips_last_pass(int *x, int *, int n) {
    for (int pass = 0; pass < n; pass++) {
        if (pass < n - 1 || T < 32)
            __syncthreads();
        x[pass * 64 + T] = 1;
    }
}

// barrier | skip a barrier
__global__ void skips_by_break(int *x, int *, int n) {
    int passes = 0;
    do
        __syncthreads();
    while (++passes < n + T / 32);
    x[T] = passes;
}

__device__ __noinline__ void meet_if(bool comes) {
    if (!comes)
        return;
    __syncthreads();
}

// barrier | skip a barrier
__global__ void skips_after_guard(int *x, int *y, int n) {
    if (T >= 60)
        return;
    int value = 0;
    if (T < n) {
        __syncthreads();
        value = y[0];
    }
    x[T] = value;
}

// barrier | skip a barrier
__global__ void skips_in_callee(int *x, int *, int n) {
    meet_if(T < n);
    x[T] = 1;
}

// barrier | skip a barrier
__global__ void lanes_skip_named(int *x, int *, int) {
    if (T % 32 < 20)
        asm volatile("barrier.sync 1, 64;" ::: "memory");
    x[T] = 1;
}

// barrier deadlock | skip a barrier
__global__ void warp_skips_named(int *x, int *, int) {
    if (T < 32)
        asm volatile("barrier.sync 1, 64;" ::: "memory");
    x[T] = 1;
}

// barrier | skip a barrier
__global__ void warp_skips_grid(int *x, int *, int) {
    if (T < 32)
        cg::this_grid().sync();
    x[B * 64 + T] = 1;
}

// barrier deadlock | skip a barrier | every block must come
__global__ void block_skips_grid(int *x, int *, int) {
    if (B)
        cg::this_grid().sync();
    x[B * 64 + T] = 1;
}

// clean
__global__ void returns_after_work(int *x, int *y, int n) {
    x[T] = 1;
    if (T >= n) {
        y[T] = 0;
        return;
    }
    __syncthreads();
    y[T] = x[0];
}

// clean
__global__ void returns_from_tree(int *x, int *, int n) {
    for (int stride = 32; stride; stride /= 2) {
        if (T >= stride)
            return;
        __syncthreads();
        x[T] += x[T + stride];
    }
}

// clean
__global__ void returns_from_loop(int *x, int *, int n) {
    for (int pass = 0; pass < n; pass++) {
        if (pass && T >= 32)
            return;
        if (pass)
            __syncthreads();
        x[T]++;
    }
}

// clean
__global__ void returns_with_result(int *x, int *, int n) {
    for (int pass = 0; pass < n; pass++) {
        if (pass == T) {
            x[T] = pass;
            return;
        }
        __syncthreads();
    }
}

// clean
__global__ void warps_with_own_barrier(int *x, int *, int) {
    if (T < 32)
        asm volatile("barrier.sync 1, 32;" ::: "memory");
    x[T] = 1;
}

/* ---- Local variables ---- */

__device__ __noinline__ int pick(int n, bool fills) {
    int table[8];
    for (int k = 0; fills && k < n; k++)
        table[k] = k;
    return table[n - 1 - T % 2] + 1;
}

// uninitialized | local variable | every thread and call
__global__ void frame_used_again(int *x, int *, int n) {
    x[T] = pick(n, true);
    x[T] += pick(n, x[T] < 0);
}

// uninitialized | local variable
__global__ void one_lane_leaves_a_gap(int *x, int *, int n) {
    short table[2][8];
    for (int k = 0; k < n; k++)
        if (T != 37 || k != 2)
            table[T % 2][k] = k;
    x[T] = 2 * table[T % 2][n - 3];
}

// uninitialized (-G) | 'sum'
__global__ void array_in_struct(int *x, int *, int n) {
    struct {
        int parts[4];
    } sum;
    sum.parts[n % 4] = 1;
    x[T] = sum.parts[(n + 1) % 4] + 1;
}

// uninitialized | alloca
__global__ void from_alloca(int *x, int *, int n) {
    int *table = (int *)alloca(n * sizeof(int));
    for (int k = 1; k < n; k++)
        table[k] = k;
    x[T] = table[T % n] + 1;
}

// uninitialized | prints it
__global__ void string_without_end(int *, int *, int n) {
    char text[16];
    for (int k = 0; k < n; k++)
        text[k] = ' ';
    printf("%.6s", text);
}

struct padded {
    char tag;
    double value;
    bool is_set;
    unsigned low : 3, high : 2;
};

__device__ __noinline__ padded twice(padded p) {
    p.value *= 2;
    return p;
}

// clean
__global__ void padding_and_spare_room(int *x, int *y, int n) {
    padded list[8];
    for (int k = 0; k < n; k++) {
        list[k].tag = 1;
        list[k].value = k;
        list[k].is_set = true;
        list[k].low = 2;
    }
    padded copies[8];
    for (int k = 0; k < 8; k++)
        copies[k] = list[k];
    padded own = twice(copies[T % n]);
    ((padded *)y)[T] = own;
    int *spare = (int *)alloca(4 * n);
    spare[T % n] = pick(n, true);
    x[T] = own.tag + own.value + own.is_set + own.low + spare[T % n];
}

/* ---- Help for races ---- */

// race | two blocks | !__syncwarp
__global__ void widest_of_one_line(int *x, int *, int) {
    x[0] = B * 64 + T;
}

// race | two warps | __syncthreads() | !__syncwarp
__global__ void widest_of_two_lines(int *, int *y, int) {
    __shared__ int seen[64];
    seen[T] = T;
    if (T)
        return;
    *y = seen[1];
    *y += seen[63];
}

template <int WRITER, int READER>
__device__ void hand_over(int *flag, bool gives) {
    auto fence = [](int kind) {
        kind == 2 ? __threadfence() : kind ? __threadfence_block() : (void)0;
    };
    if (gives) {
        fence(WRITER);
        atomicExch(flag, 1);
        return;
    }
    while (!atomicAdd(flag, 0)) {
    }
    fence(READER);
}

#define HAND_OVER(WRITER, READER, gives)                                                           \
    if (gives)                                                                                     \
        *x = 1;                                                                                    \
    hand_over<WRITER, READER>(y, gives);                                                           \
    if (!(gives))                                                                                  \
    y[1] = *x

// race | the writer lacks a fence | __threadfence() | !reader lacks
__global__ void writer_lacks_fence(int *x, int *y, int) {
    HAND_OVER(0, 2, B == 0);
}

// race | the reader lacks a fence | __threadfence() | !writer lacks
__global__ void reader_lacks_fence(int *x, int *y, int) {
    HAND_OVER(2, 0, B == 1);
}

// race | writer's fence has too small a scope | __threadfence() | !reader lacks
__global__ void fence_too_narrow(int *x, int *y, int) {
    HAND_OVER(1, 2, B == 0);
}

// race | both sides | __threadfence_block()
__global__ void warps_lack_fences(int *x, int *y, int) {
    if (T % 32)
        return;
    HAND_OVER(0, 0, T == 0);
}

// race | the reader lacks a fence
__global__ void relaxed_after_release(int *x, int *y, int) {
    cuda::atomic_ref<int, cuda::thread_scope_device> flag(*y);
    if (B == 0) {
        *x = 1;
        flag.store(1, cuda::memory_order_release);
        return;
    }
    while (!flag.load(cuda::memory_order_relaxed)) {
    }
    y[1] = *x;
}

// race | the reader lacks a fence | !writer lacks
__global__ void last_block_lacks_fence(int *x, int *y, int) {
    __shared__ bool is_last;
    x[B * 64 + T] = 1;
    __syncthreads();
    if (!T) {
        __threadfence();
        is_last = atomicAdd(y, 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last)
        y[1 + T] = x[T] + x[(gridDim.x - 1) * 64 + T];
}

// race | the reader lacks a fence | !writer lacks
__global__ void every_warp_fences_too_early(int *x, int *y, int) {
    __shared__ bool is_last;
    if (!T)
        x[B] = 1;
    __threadfence();
    if (!T)
        is_last = atomicInc((unsigned *)y, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (is_last && T < gridDim.x)
        y[1 + T] = x[T];
}

// race | the writer lacks a fence | !__syncthreads
__global__ void lanes_queue_for_lock(int *x, int *y, int) {
    int ticket = atomicAdd(y, 1);
    volatile int *serving = y + 1;
    while (*serving != ticket) {
    }
    __threadfence();
    *x += ticket;
    *serving = ticket + 1;
}

// race | reader's block | __syncthreads() | !lacks a fence
__global__ void only_one_thread_waits(int *x, int *y, int) {
    if (B == 0 && T == 0) {
        *x = 1;
        __threadfence();
        atomicExch(y, 1);
    }
    if (B == 1 && T == 0) {
        while (!atomicAdd(y, 0)) {
        }
        __threadfence();
    }
    if (B == 1 && T == 63)
        y[1] = *x;
}

// race | both sides
__global__ void last_of_many_blocks(int *x, int *y, int) {
    atomicAdd(x, 1);
    if (atomicAdd(y, 1) == gridDim.x - 1)
        y[1] = *x;
}

// race | !lacks | !missing
__global__ void counter_is_no_flag(int *x, int *y, int n) {
    for (int k = 0; k < n; k++)
        *x = atomicAdd(y, 1);
}

/* ---- Help for bad addresses. Each array has 1,024 elements. ---- */

// out-of-bounds | x[1024] | !256
__global__ void vector_past_end(int *x, int *y, int) {
    int4 v = ((int4 *)x)[193 + T];
    y[T] = v.x + v.y + v.z + v.w;
}

// out-of-bounds | below zero | !allocate more
__global__ void before_start(int *x, int *y, int) {
    y[T] = x[T - 1];
}

// out-of-bounds | x[4294967295] | index 4294967295 looks like -1 | unsigned 32-bit
__global__ void unsigned_index(int *x, int *y, int) {
    y[T] = x[threadIdx.x - 1];
}

// out-of-bounds | byte offset 4294967292 looks like -4 | unsigned 32-bit
__global__ void unsigned_bytes(int *x, int *y, int) {
    y[T] = *(int *)((char *)x + (threadIdx.x - 1) * 4u);
}

// out-of-bounds | index 4294967295 looks like -1
__global__ void unsigned_index_of_struct(int *x, int *y, int) {
    y[T] = ((int3 *)x)[threadIdx.x - 1].y;
}

// out-of-bounds (-G) | 'tile' | index 4294967295 looks like -1
__global__ void unsigned_in_shared(int *, int *y, int) {
    __shared__ int tile[64];
    tile[T] = T;
    __syncthreads();
    y[T] = tile[threadIdx.x - 1];
}

// out-of-bounds | 32-bit | wrapped | !host
__global__ void overflow_in_small_array(int *x, int *y, int n) {
    y[T] = x[(int)(n * 500000000u)];
}

// out-of-bounds | looks like 2147483653 | signed 32-bit | size_t
__global__ void overflow_in_large_array(char *bytes, int rows) {
    bytes[(int)(rows * 65536u + 5)] = 1;
}

// out-of-bounds | host's memory | !wrapped
__global__ void hosts_pointer(int *x) {
    x[T] = 1;
}

template <class First>
void run(void (*kernel)(First, int *, int), int blocks, int threads, bool overlaps = false) {
    int *x, *y, n = 5;
    cudaMalloc(&x, 4096);
    cudaMalloc(&y, 4096);
    cudaMemset(x, 0, 4096);
    cudaMemset(y, 0, 4096);
    void *arguments[] = {overlaps ? &y : &x, &y, &n};
    cudaLaunchCooperativeKernel((void *)kernel, blocks, threads, arguments);
    cudaFree(x);
    cudaFree(y);
}

int main() {
    for (auto kernel : {ldg_of_own_store,
                        ldg_beside_store,
                        ldg_in_place,
                        ldg_of_neighbours,
                        sizes_in_shared,
                        sizes_in_turn,
                        narrow_atomics_of_libraries,
                        late_warp_skips,
                        early_warp_skips,
                        skips_by_else,
                        skips_after_guard,
                        skips_last_pass,
                        skips_by_break,
                        skips_in_callee,
                        lanes_skip_named,
                        warp_skips_named,
                        returns_after_work,
                        returns_from_tree,
                        returns_from_loop,
                        returns_with_result,
                        warps_with_own_barrier,
                        frame_used_again,
                        one_lane_leaves_a_gap,
                        array_in_struct,
                        from_alloca,
                        string_without_end,
                        padding_and_spare_room,
                        widest_of_two_lines,
                        warps_lack_fences,
                        vector_past_end,
                        before_start,
                        unsigned_index,
                        unsigned_bytes,
                        unsigned_index_of_struct,
                        unsigned_in_shared,
                        overflow_in_small_array})
        run(kernel, 1, 64);
    for (auto kernel : {ldg_after_handover, wide_and_narrow, half_of_a_counter, writer_lacks_fence,
                        reader_lacks_fence, fence_too_narrow, relaxed_after_release})
        run(kernel, 2, 1);
    for (auto kernel :
         {volatile_names, volatile_sum_in_loop, volatile_under_bare_lock, volatile_turns,
          volatile_turns_by_helper, volatile_release, counter_is_no_flag})
        run(kernel, 4, 1);
    for (auto kernel : {volatile_flag, volatile_last_block, warp_skips_grid, block_skips_grid,
                        widest_of_one_line, last_block_lacks_fence, every_warp_fences_too_early})
        run(kernel, 3, 64);
    run(volatile_maximum, 4, 1);
    run(lanes_queue_for_lock, 3, 8);
    run(only_one_thread_waits, 2, 64);
    run(volatile_count_in_warp, 1, 32);
    run(restrict_overlaps, 1, 64, true);

    int *words;
    cudaMalloc(&words, 16);
    cudaMemset(words, 0, 16);
    last_of_many_blocks<<<40000, 1>>>(words, words + 2, 0);
    cudaFree(words);

    char *large;
    cudaMalloc(&large, (size_t(1) << 31) + 64);
    overflow_in_large_array<<<1, 1>>>(large, 32768);
    cudaFree(large);
    int own[4];
    hosts_pointer<<<1, 4>>>(own);
    cudaDeviceSynchronize();
}
