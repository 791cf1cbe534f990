// expect: race
// A ballot makes the lanes meet, but orders no memory.
#include "case.cuh"

__global__ void rotate(int *data) {
    __shared__ int cells[32];
    int t = threadIdx.x;
    cells[t] = data[t]; // here
#ifdef FIXED
    __syncwarp();
#endif
    unsigned odd = __ballot_sync(0xffffffff, t % 2);
    data[t] = cells[(t + 1) % 32] + __popc(odd); // here
}

int main() {
    on_device<int> data(32, iota);
    rotate<<<1, 32>>>(data);
    return finish(data.is([](int k) { return (k + 1) % 32 + 16; }));
}
