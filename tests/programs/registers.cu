/* A kernel with about 160 live values. It prints what CUDA says of it, and of a kernel that names
 * 16 barriers, and then launches it with the number of threads in its argument. */
#include <cstdio>
#include <cstdlib>

extern "C" __global__ void hungry(float *data, int rounds) {
    float values[160];
#pragma unroll
    for (int k = 0; k < 160; k++)
        values[k] = data[k];
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int k = 0; k < 160; k++)
            values[k] = values[k] * values[(k + 1) % 160] + 1;
#pragma unroll
    for (int k = 0; k < 160; k++)
        if (rounds)
            data[k] = values[k];
}

__global__ void last_barrier() {
    asm volatile("bar.sync 15, 32;");
}

__global__ void nothing() {}

template <class Kernel>
static int resident(Kernel kernel, int threads, size_t shared_bytes) {
    int blocks = -1;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes);
    return blocks;
}

int main(int, char **arguments) {
    cudaFuncAttributes attributes;
    cudaDeviceProp device;
    float *data;
    cudaFuncGetAttributes(&attributes, hungry);
    cudaGetDeviceProperties(&device, 0);
    printf("registers %d\n", attributes.numRegs);
    printf("threads %d\n", attributes.maxThreadsPerBlock);
    printf("by_registers %d\n", resident(hungry, 128, 0));
    printf("by_barriers %d\n", resident(last_barrier, 32, 0));
    printf("by_shared %d\n", resident(nothing, 32, 45568));
    printf("by_more_shared %d\n", resident(nothing, 32, 45569));
    printf("reserved %zu\n", device.reservedSharedMemPerBlock);
    printf("processor_shared %zu\n", device.sharedMemPerMultiprocessor);
    cudaMalloc(&data, 640);
    cudaMemset(data, 0, 640);
    last_barrier<<<1, 32>>>();
    hungry<<<1, atoi(arguments[1])>>>(data, 0); // launched
    printf("launch %d\n", cudaGetLastError());
    cudaDeviceReset();
}
