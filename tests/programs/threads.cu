// Several host threads keep all of the simulator's threads busy at once: with launches of many
// blocks, copies, callbacks, events, allocations and printing. Streams and events order every
// access. With the argument "race", the host reads a kernel's result without waiting for it.
#include "expect.cuh"

#include <atomic>
#include <cstring>
#include <thread>
#include <vector>

const int HOST_THREADS = 4, ROUNDS = 12, BLOCKS = 24, BLOCK_THREADS = 64;
const int COUNT = BLOCKS * BLOCK_THREADS;

__device__ int blocks_run;
static std::atomic<int> right_rounds;

// Its loop is long enough for several workers to share the launch.
__global__ void add(int *x, int steps) {
    int *own = &x[blockIdx.x * blockDim.x + threadIdx.x];
    int *scratch = threadIdx.x == 0 ? (int *)malloc(sizeof(int)) : nullptr;
    int total = 0;
    for (int k = 0; k < steps; k++)
        total += __shfl_xor_sync(~0U, 1, 1);
    *own += total;
    if (scratch) {
        atomicAdd(&blocks_run, 1);
        printf("%s", "");
        free(scratch);
    }
}

const int STEPS = 50;

static void CUDART_CB check_round(void *data) {
    const int *values = (const int *)data;
    right_rounds += values[0] == 2 * STEPS && values[COUNT - 1] == 2 * STEPS;
}

// Each round passes an array from one stream to another, and then to a callback.
static void run_rounds() {
    const size_t bytes = COUNT * sizeof(int);
    cudaStream_t first = cudaStreamPerThread;
    int *host;
    OK(cudaMallocHost(&host, bytes));
    for (int round = 0; round < ROUNDS; round++) {
        cudaStream_t second;
        cudaEvent_t event;
        int *x;
        OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
        OK(cudaEventCreate(&event));
        OK(cudaMallocAsync(&x, bytes, first));
        OK(cudaMemsetAsync(x, 0, bytes, first));
        add<<<BLOCKS, BLOCK_THREADS, 0, first>>>(x, STEPS);
        OK(cudaEventRecord(event, first));
        OK(cudaStreamWaitEvent(second, event));
        add<<<BLOCKS, BLOCK_THREADS, 0, second>>>(x, STEPS);
        OK(cudaMemcpyAsync(host, x, bytes, cudaMemcpyDeviceToHost, second));
        OK(cudaLaunchHostFunc(second, check_round, host));
        OK(cudaFreeAsync(x, second));
        OK(cudaEventRecord(event, second));
        OK(cudaStreamWaitEvent(first, event));
        OK(cudaStreamDestroy(second));
        OK(cudaEventDestroy(event));
    }
    OK(cudaStreamSynchronize(first));
    OK(cudaFreeHost(host));
}

__global__ void set(int *x) {
    *x = 1;
}

static int race() {
    int *x = managed<int>(1);
    set<<<1, 1>>>(x);
    while (!*(volatile int *)x)
        std::this_thread::yield();
    FINISH();
    return verdict();
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "race"))
        return race();
    std::vector<std::thread> threads;
    for (int k = 0; k < HOST_THREADS; k++)
        threads.emplace_back(run_rounds);
    for (std::thread &thread : threads)
        thread.join();
    int blocks = 0;
    OK(cudaMemcpyFromSymbol(&blocks, blocks_run, sizeof blocks));
    EXPECT(right_rounds == HOST_THREADS * ROUNDS && blocks == 2 * HOST_THREADS * ROUNDS * BLOCKS);
    return verdict();
}
