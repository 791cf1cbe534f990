/* Touches two arrays of so many MiB in the way that its second argument names, and prints the most
 * memory that the process had, in MiB. */
#include <cstdio>
#include <cstdlib>
#include <sys/resource.h>

__global__ void smooth(const int *in, int *out, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i] + in[(i + 1000) % n];
}

/* One lane of each warp works, so that no two accesses share a stamp. */
__global__ void sparse(const int *in, int *out, unsigned n) {
    for (unsigned i = blockIdx.x; i < n; i += gridDim.x) {
        out[i] = in[i];
        __syncthreads();
    }
}

__global__ void publish(const int *in, int *out, unsigned) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    int value = in[i];
    __threadfence();
    atomicExch(out + i, value);
}

int main(int, char **words) {
    unsigned n = atoi(words[1]) << 18;
    int *a, *b;
    rusage usage;
    cudaMalloc(&a, n * sizeof *a), cudaMalloc(&b, n * sizeof *b);
    cudaMemset(a, 1, n * sizeof *a);
    for (int pass = 0; pass < 2; pass++) {
        int *in = pass ? b : a, *out = pass ? a : b;
        if (*words[2] == 'd')
            smooth<<<n / 256, 256>>>(in, out, n);
        else if (*words[2] == 's')
            sparse<<<64, 1>>>(in, out, n);
        else
            publish<<<n / 256, 256>>>(in, out, n);
    }
    cudaFree(a), cudaFree(b);
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss >> 10);
}
