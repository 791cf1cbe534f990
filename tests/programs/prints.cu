// Prints each line from a kernel and then from the host. With an argument, prints the order in
// which threads came to an atomic, and the architecture.
#include <cstdio>

__host__ __device__ void lines(int n) {
    printf("%d %5u|%-5x|%05d %+i %o %c%% 中文\n", -n, n, 255, n, n, 8, 'x');
    printf("%lld %llx %lu %hd %#X\n", -(1LL << 40), ~0ULL, 5UL, (short)-3, n);
    printf("%f %8.2f %e %g %.0f %a\n", 1.5f, 2.25, 1e-7, 1e20, 2.5, 1.0);
    printf("%s|%8s|%.2s|%c %d %f\n", "text", "wide", "cut", 'y', n, 0.5);
    printf("plain\n");
}

__global__ void print(int n) {
    lines(n);
}

__global__ void race(unsigned *order) {
    for (int k = 0; k < 20; k++)
        order[1 + atomicAdd(order, 1)] = blockIdx.x * 1000 + threadIdx.x;
#ifdef __CUDA_ARCH__
    order[10000] = __CUDA_ARCH__;
#endif
}

int main(int argc, char **) {
    if (argc == 1) {
        print<<<1, 1>>>(42);
        lines(42);
        puts("before the wait");
        return cudaDeviceSynchronize();
    }
    unsigned *order, hash = 0;
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    cudaMallocManaged(&order, 40004);
    race<<<4, 96>>>(order);
    cudaDeviceSynchronize();
    for (int k = 1; k <= order[0]; k++)
        hash = hash * 31 + order[k];
    printf("%u %u %u %d.%d\n", order[0], hash, order[10000], properties.major, properties.minor);
}
