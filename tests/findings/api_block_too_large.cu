// expect: api
// A block of 64 by 32 threads.
#include "case.cuh"

__global__ void fill(int *out) {
    out[threadIdx.y * blockDim.x + threadIdx.x] = 1;
}

int main() {
    on_device<int> out(1024, zero);
    fill<<<1, 32>>>(out);
#ifdef FIXED
    fill<<<1, dim3(32, 32)>>>(out);
#else
    fill<<<1, dim3(64, 32)>>>(out); // here
#endif
    return finish(out.is(one));
}
