// Shows whether the checker's time per thread stays level as the grid grows, for kernels in which
// every thread synchronises with others. `make bench-check` runs it.
#include <chrono>
#include <cstdio>

constexpr int LOCKS = 4096;

__global__ void one_atomic(int *counter, int *) {
    atomicAdd(counter, 1);
}

__global__ void fenced(int *counter, int *data) {
    data[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    __threadfence();
    int ticket = atomicAdd(counter, 1);
    __threadfence();
    if (ticket == gridDim.x * blockDim.x - 1)
        data[0] += data[1];
}

template <int COUNT>
__global__ void locked(int *locks, int *data) {
    unsigned own = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761u / 65536 % COUNT;
    while (atomicCAS(&locks[own], 0, 1)) {
    }
    __threadfence();
    data[own]++;
    __threadfence();
    atomicExch(&locks[own], 0);
}

int main() {
    const struct {
        const char *label;
        void (*kernel)(int *, int *);
    } rows[] = {{"One atomic", one_atomic},
                {"One atomic, between fences", fenced},
                {"One lock", locked<1>},
                {"4,096 locks", locked<LOCKS>}};
    const int most_blocks = 4096;
    const int threads = 256;
    int *flags, *data;
    cudaMalloc(&flags, LOCKS * sizeof(int));
    cudaMalloc(&data, most_blocks * threads * sizeof(int));
    cudaMemset(data, 0, most_blocks * threads * sizeof(int));
    std::printf("| Microseconds a thread | 256 blocks | 1,024 | 4,096 |\n|---|---|---|---|\n");
    for (const auto &row : rows) {
        std::printf("| %s |", row.label);
        for (int blocks = 256; blocks <= most_blocks; blocks *= 4) {
            cudaMemset(flags, 0, LOCKS * sizeof(int));
            auto began = std::chrono::steady_clock::now();
            row.kernel<<<blocks, threads>>>(flags, data);
            if (cudaDeviceSynchronize() != cudaSuccess)
                return 1;
            std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
            std::printf(" %.3g |", took.count() * 1e6 / (blocks * threads));
        }
        std::printf("\n");
    }
    cudaFree(flags);
    cudaFree(data);
}
