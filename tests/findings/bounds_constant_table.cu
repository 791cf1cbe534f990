// expect: out-of-bounds
// A filter reads one tap past its table, where another table lies.
#include "case.cuh"

__constant__ float taps[5] = {1, 1, 1, 1, 1}, other[5] = {9, 9, 9, 9, 9};

__global__ void filter(float *out, int count) {
    float sum = other[threadIdx.x % 5];
    for (int k = 0; k < count; k++)
        sum += taps[k]; // here
    out[threadIdx.x] = sum;
}

int main() {
    on_device<float> out(32);
#ifdef FIXED
    filter<<<1, 32>>>(out, 5);
#else
    filter<<<1, 32>>>(out, 6);
#endif
    return finish(out.at(0) == 14);
}
