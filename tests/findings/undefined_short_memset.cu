// expect: uninitialized
// The counters are cleared by their number, not by their bytes.
#include "case.cuh"

__global__ void count(const int *keys, int *bins) {
    atomicAdd(&bins[keys[global_index()] % 64], 1); // here
}

int main() {
    on_device<int> keys(256, iota), bins(64);
#ifdef FIXED
    cudaMemset(bins, 0, 64 * sizeof(int));
#else
    cudaMemset(bins, 0, 64);
#endif
    count<<<2, 128>>>(keys, bins);
    return finish(bins.is([](int) { return 4; }));
}
