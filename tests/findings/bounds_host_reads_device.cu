// expect: out-of-bounds
// The host reads a result straight from device memory.
#include "case.cuh"

__global__ void answer(int *out) {
    *out = 42;
}

int main() {
    on_device<int> out(1);
    answer<<<1, 1>>>(out);
    cudaDeviceSynchronize();
#ifdef FIXED
    int result = out.at(0);
#else
    int result = out.data[0]; // here
#endif
    return finish(result == 42);
}
