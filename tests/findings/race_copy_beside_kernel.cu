// expect: race
// A non-blocking stream does not wait for the default stream's fill.
#include "case.cuh"

__global__ void add_one(int *data) {
    data[global_index()] += 1; // here
}

int main() {
    on_device<int> data(700, iota);
    cudaStream_t stream;
#ifdef FIXED
    cudaStreamCreate(&stream);
#else
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
#endif
    cudaMemset(data, 0, 700 * sizeof(int)); // here
    add_one<<<7, 100, 0, stream>>>(data);
    cudaDeviceSynchronize();
    return finish(data.is(one));
}
