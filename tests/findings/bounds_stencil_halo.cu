// expect: out-of-bounds
// A stencil loads its halo with no thought for the first and the last block.
#include "case.cuh"

constexpr int radius = 3, width = 16;

__global__ void stencil(const int *in, int *out, int n) {
    __shared__ int tile[width + 2 * radius];
    int i = global_index(), sum = 0;
    for (int k = threadIdx.x; k < width + 2 * radius; k += width) {
        int from = blockIdx.x * width + k - radius;
#ifdef FIXED
        tile[k] = from >= 0 && from < n ? in[from] : 0;
#else
        tile[k] = in[from]; // here
#endif
    }
    __syncthreads();
    for (int k = 0; k <= 2 * radius; k++)
        sum += tile[threadIdx.x + k];
    out[i] = sum;
}

int main() {
    on_device<int> in(64, one), out(64);
    stencil<<<4, width>>>(in, out, 64);
    return finish(out.at(0) == 4 && out.at(30) == 7 && out.at(63) == 4);
}
