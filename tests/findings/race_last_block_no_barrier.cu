// expect: race
// Thread 0 takes the ticket before the block's other threads have written. The last block also
// resets the counter with a plain store, which is sound.
#include "case.cuh"

__device__ unsigned tickets;

__global__ void column_sums(int *rows, int *out) {
    __shared__ bool is_last;
    rows[global_index()] = blockIdx.x; // here
    __threadfence();
#ifdef FIXED
    __syncthreads();
#endif
    if (threadIdx.x == 0)
        is_last = atomicAdd(&tickets, 1) == gridDim.x - 1;
    __syncthreads();
    if (!is_last)
        return;
    __threadfence();
    int sum = 0;
    for (int b = 0; b < gridDim.x; b++)
        sum += rows[b * blockDim.x + threadIdx.x]; // here
    out[threadIdx.x] = sum;
    if (threadIdx.x == 0)
        tickets = 0;
}

int main() {
    on_device<int> rows(300 * 64, zero), out(64);
    for (int round = 0; round < 2; round++)
        column_sums<<<300, 64>>>(rows, out);
    return finish(out.is([](int) { return 300 * 299 / 2; }));
}
