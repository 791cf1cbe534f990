/* Kernels with many appetites for registers and shared memory. Each line that it prints has a
 * kernel's number, and on a GPU, how many of its blocks the driver says a multiprocessor holds. */
#include <cstdio>
#include <utility>

template <int N>
__global__ void hungry(float *data, int rounds) {
    constexpr int VALUES = 4 + N % 8 * 22;
    __shared__ float tile[1 + N % 5 * 2100];
    float values[VALUES];
#pragma unroll
    for (int k = 0; k < VALUES; k++)
        values[k] = data[k];
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int k = 0; k < VALUES; k++)
            values[k] = values[k] * values[(k + 1) % VALUES] + tile[round];
#pragma unroll
    for (int k = 0; k < VALUES; k++)
        tile[rounds] = data[k] = values[k];
}

template <int N>
static void launch(float *data) {
    int threads = 32 + N * 37 % 225, dynamic = N % 3 * 3000, blocks = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, hungry<N>, threads, dynamic);
    printf("%d %d\n", N, blocks);
    hungry<N><<<1, threads, dynamic>>>(data, 0);
}

template <int... N>
static void launch_all(float *data, std::integer_sequence<int, N...>) {
    (launch<N>(data), ...);
}

int main() {
    float *data;
    cudaMalloc(&data, 4096);
    launch_all(data, std::make_integer_sequence<int, 24>());
    return cudaDeviceSynchronize();
}
