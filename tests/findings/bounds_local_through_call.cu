// expect: out-of-bounds
// A function is told that its caller's array is longer than it is.
#include "case.cuh"

__device__ __noinline__ void fill(int *to, int count, int value) {
    for (int k = 0; k < count; k++)
        to[k] = value; // here
}

__global__ void pairs(int *out, int count) {
    int low[4], high[4];
    fill(high, 4, 2);
    fill(low, count, 1);
    out[threadIdx.x] = low[threadIdx.x % 4] + high[threadIdx.x % 4];
}

int main() {
    on_device<int> out(32);
#ifdef FIXED
    pairs<<<1, 32>>>(out, 4);
#else
    pairs<<<1, 32>>>(out, 5);
#endif
    return finish(out.at(1) == 3);
}
