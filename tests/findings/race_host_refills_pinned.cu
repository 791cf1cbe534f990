// expect: race
// The host refills a staging buffer while its copy is still queued.
#include "case.cuh"

__global__ void add_one(int *data) {
    data[global_index()] += 1;
}

int main() {
    on_device<int> data(128);
    int *staging;
    cudaMallocHost(&staging, 64 * sizeof(int));
    for (int part = 0; part < 2; part++) {
        for (int k = 0; k < 64; k++)
            staging[k] = part * 64 + k;                                          // here
        cudaMemcpyAsync(data + part * 64, staging, 256, cudaMemcpyHostToDevice); // here
#ifdef FIXED
        cudaStreamSynchronize(0);
#endif
    }
    add_one<<<2, 64>>>(data);
    cudaFreeHost(staging);
    return finish(data.is([](int k) { return k + 1; }));
}
