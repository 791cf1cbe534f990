// expect: uninitialized
// Each thread counts into a local array that it never cleared.
#include "case.cuh"

__global__ void count_threes(const int *in, int *out, int n) {
#ifdef FIXED
    int bins[8] = {};
#else
    int bins[8];
#endif
    for (int k = 0; k < n; k++)
        bins[(in[k] + threadIdx.x) % 8]++; // here
    out[threadIdx.x] = bins[3];
}

int main() {
    on_device<int> in(16, iota), out(4);
    count_threes<<<1, 4>>>(in, out, 16);
    return finish(out.is([](int) { return 2; }));
}
