// Launches that are too large, or too unusual, for the random programs of test_fast_paths.c. The
// argument names one, and it prints a hash of its result.
#include <cstdio>
#include <cstring>
#include <vector>

constexpr unsigned THREADS = 256, WORDS = 1 << 22, FEW_BLOCKS = 600;

__device__ unsigned own_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// A different word for each number below WORDS.
__device__ unsigned scrambled(unsigned number) {
    return number * 2654435761u % WORDS;
}

// A transpose through shared memory, a shuffle, and atomics on both kinds of memory.
__global__ void mixed(unsigned *words, unsigned *sums) {
    __shared__ unsigned tile[16][16], total;
    if (threadIdx.x == 0)
        total = 0;
    tile[threadIdx.x / 16][threadIdx.x % 16] = words[own_index()] + own_index();
    __syncthreads();
    const unsigned value = tile[threadIdx.x % 16][threadIdx.x / 16];
    words[own_index()] = value + __shfl_xor_sync(~0u, value, 1);
    atomicAdd(&total, value);
    __syncthreads();
    atomicAdd(&sums[value % 64], total);
}

// Each block writes so many lines that a wave of the first size takes too much memory.
__global__ void scatter(unsigned *words, unsigned *) {
    for (unsigned k = own_index(); k < WORDS; k += gridDim.x * blockDim.x)
        words[scrambled(k)] = k;
}

// The last thread writes what the first has read, many waves before.
__global__ void far_race(unsigned *words, unsigned *sums) {
    words[own_index()] = own_index() ? 1 : sums[0];
    if (own_index() == WORDS - 1)
        sums[0] = 1;
}

// It has more addresses than a profile counts atomics for. One of the busiest comes too late.
__global__ void many_addresses(unsigned *words, unsigned *) {
    atomicAdd(&words[own_index()], 1);
    if (threadIdx.x == 0)
        atomicAdd(&words[blockIdx.x < FEW_BLOCKS ? 0 : WORDS - 1], 1);
    if (threadIdx.x == 0 && blockIdx.x >= WORDS / 4 / THREADS - FEW_BLOCKS)
        atomicAdd(&words[WORDS - 2], 1);
}

__global__ void prints(unsigned *words, unsigned *) {
    words[own_index()]++;
    if (own_index() == (FEW_BLOCKS - 100) * THREADS)
        printf("a late block prints %u\n", words[own_index()]);
}

// A warp that polls for long yields now and then, which splits its lanes. When it does must not
// depend on the blocks that its worker has run before.
__global__ void polls(unsigned *words, unsigned *) {
    __shared__ volatile unsigned counts[THREADS];
    counts[threadIdx.x] = 0;
    while (counts[threadIdx.x] < 20 + threadIdx.x % 8 * (blockIdx.x % 13))
        counts[threadIdx.x] = counts[threadIdx.x] + 1;
    words[own_index()] = counts[threadIdx.x];
}

int main(int, char **arguments) {
    const struct {
        const char *name;
        void (*kernel)(unsigned *, unsigned *);
        unsigned blocks;
    } cases[] = {{"mixed", mixed, FEW_BLOCKS},
                 {"scatter", scatter, 48},
                 {"far_race", far_race, WORDS / THREADS},
                 {"many_addresses", many_addresses, WORDS / 2 / THREADS},
                 {"prints", prints, FEW_BLOCKS},
                 {"polls", polls, FEW_BLOCKS}};
    std::vector<unsigned> result(WORDS + FEW_BLOCKS);
    unsigned *words;
    unsigned *sums;
    cudaMalloc(&words, WORDS * sizeof *words);
    cudaMalloc(&sums, FEW_BLOCKS * sizeof *sums);
    cudaMemset(words, 0, WORDS * sizeof *words);
    cudaMemset(sums, 0, FEW_BLOCKS * sizeof *sums);
    for (const auto &each : cases)
        if (std::strcmp(each.name, arguments[1]) == 0)
            each.kernel<<<each.blocks, THREADS>>>(words, sums);
    cudaMemcpy(&result[0], words, WORDS * sizeof *words, cudaMemcpyDeviceToHost);
    cudaMemcpy(&result[WORDS], sums, FEW_BLOCKS * sizeof *sums, cudaMemcpyDeviceToHost);
    unsigned long long hash = 0;
    for (unsigned word : result)
        hash = hash * 1000003 + word;
    printf("%llx\n", hash);
    return cudaFree(words) | cudaFree(sums) | cudaGetLastError() | !hash;
}
