/* Kernels that show the order in which blocks and warps run. The first argument picks one. */
#include "../findings/case.cuh"

#include <cstdlib>
#include <cstring>
#include <sys/resource.h>

/* The simulated device holds 16 blocks of this size. */
constexpr int LARGE_BLOCK = 1024;

__global__ void sign(int *count, int *names) {
    if (threadIdx.x % 32 == 0)
        names[atomicAdd(count, 1)] = (blockIdx.y * gridDim.x + blockIdx.x) * 2 + threadIdx.x / 32;
}

__global__ void sign_in_child(int *count, int *names) {
    sign<<<dim3(20, 2), 64>>>(count, names);
}

/* Block 0 has no fence after it takes the lock, which matters only if it goes second. */
__global__ void deposit(int *lock, int *balance) {
    while (atomicCAS(lock, 0, 1)) {
    }
    if (blockIdx.x)
        __threadfence();
    *balance += 5; // unfenced
    __threadfence();
    atomicExch(lock, 0);
}

/* Each block waits for the one before it. */
__global__ void chain(volatile int *sums, int *tickets, bool counts_polls) {
    if (threadIdx.x)
        return;
    int place = tickets ? atomicAdd(tickets, 1) : blockIdx.x;
    unsigned polls = 0;
    while (place && !sums[place - 1]) // looks back
        polls += counts_polls;
    sums[place] = (place ? sums[place - 1] : 0) + 1 + (polls == ~0u);
}

__global__ void wait_for(volatile int *flag, int goal, int *arrivals) {
    if (threadIdx.x || (!arrivals && blockIdx.x < 4))
        return;
    if (arrivals)
        atomicAdd(arrivals, 1);
    while (*flag < goal) {
    }
}

__global__ void raise_flag(int *flag) {
    atomicExch(flag, 1);
}

#ifdef GRID_SYNC // its header is slow to compile
#include <cooperative_groups.h>

__global__ void rotate(int *values) {
    int next = values[(global_index() + LARGE_BLOCK) % (gridDim.x * LARGE_BLOCK)];
    cooperative_groups::this_grid().sync();
    values[global_index()] = next;
}
#endif

__device__ __noinline__ int descend(int depth) {
    return depth ? descend(depth - 1) ^ depth * 3 : 0;
}

__global__ void recurse(int *out, int depth) {
    out[global_index()] = descend(depth);
}

int main(int, char **argv) {
    auto is = [&](const char *mode) { return strcmp(argv[1], mode) == 0; };
    const int n = atoi(argv[2]);
    on_device<int> word(1, zero), values(16 * LARGE_BLOCK, zero);
    if (is("sign") || is("child")) {
        if (is("sign"))
            sign<<<dim3(20, 2), 64>>>(word, values);
        else
            sign_in_child<<<1, 1>>>(word, values);
        for (int k = 0; k < 80; k++)
            printf("%d ", values.at(k));
    } else if (is("lock")) {
        deposit<<<n, 1>>>(word, values);
    } else if (is("chain") || is("counting") || is("tickets")) {
        chain<<<n, LARGE_BLOCK>>>(values, is("tickets") ? word.data : nullptr, is("counting"));
        return finish(values.at(n - 1) == n);
    } else if (is("meet")) {
        wait_for<<<n, LARGE_BLOCK>>>(word, n, word);
        return finish(word.at(0) == n);
    } else if (is("streams")) {
        cudaStream_t first, second;
        cudaStreamCreate(&first);
        cudaStreamCreate(&second);
        wait_for<<<n, LARGE_BLOCK, 0, first>>>(word, 1, nullptr);
        raise_flag<<<1, 1, 0, second>>>(word);
        return finish(word.at(0) == 1);
#ifdef GRID_SYNC
    } else if (is("grid")) {
        on_device<int> turning(n * LARGE_BLOCK, iota);
        void *arguments[] = {&turning.data};
        cudaLaunchCooperativeKernel((void *)rotate, n, LARGE_BLOCK, arguments);
        return finish(turning.is([&](int k) { return (k + LARGE_BLOCK) % turning.size; }));
#endif
    } else if (is("recurse")) {
        recurse<<<n, 512>>>(values, 4000);
        cudaDeviceSynchronize();
        rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("%ld\n", usage.ru_maxrss >> 10);
    }
}
