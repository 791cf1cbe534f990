// expect: api
// The copy's size has sizeof in it twice.
#include "case.cuh"

__global__ void fill(int *out) {
    out[threadIdx.x] = 1;
}

int main() {
    on_device<int> out(32);
    int result[128] = {}, bytes = 32 * sizeof(int);
    fill<<<1, 32>>>(out);
#ifndef FIXED
    bytes *= sizeof(int);
#endif
    cudaMemcpy(result, out, bytes, cudaMemcpyDeviceToHost); // here
    return finish(result[31] == 1);
}
