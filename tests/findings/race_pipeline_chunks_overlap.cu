// expect: race
// Each stream has a chunk of its own, but its kernel runs on into the next.
#include "case.cuh"

__global__ void twice(int *chunk, int n) {
    if (global_index() < n)
        chunk[global_index()] *= 2; // here
}

int main() {
    const int chunk = 100, n = 3 * chunk;
    on_device<int> data(n + chunk, zero);
    cudaStream_t streams[3];
    int *pinned;
    cudaMallocHost(&pinned, n * sizeof(int));
    for (int k = 0; k < n; k++)
        pinned[k] = k;
    for (int k = 0; k < 3; k++) {
        int first = k * chunk, bytes = chunk * sizeof(int);
        cudaStreamCreate(&streams[k]);
        cudaMemcpyAsync(data + first, pinned + first, bytes, cudaMemcpyDefault, streams[k]); // here
#ifdef FIXED
        twice<<<2, 64, 0, streams[k]>>>(data + first, chunk);
#else
        twice<<<2, 64, 0, streams[k]>>>(data + first, chunk + 1);
#endif
        cudaMemcpyAsync(pinned + first, data + first, bytes, cudaMemcpyDefault, streams[k]);
    }
    bool is_right = true;
    for (int k = 0; k < n; k++) {
        if (k % chunk == 0)
            cudaStreamSynchronize(streams[k / chunk]);
        is_right &= pinned[k] == 2 * k;
    }
    cudaFreeHost(pinned);
    return finish(is_right);
}
