// expect: race
// Each half of a warp synchronises with itself, and then reads the other half.
#include "case.cuh"

__global__ void swap_halves(int *data) {
    __shared__ int cells[32];
    int t = threadIdx.x;
    cells[t] = data[t]; // here
#ifdef FIXED
    __syncwarp(t % 2 ? 0xaaaaaaaa : 0x55555555);
#else
    __syncwarp(t < 16 ? 0x0000ffff : 0xffff0000);
#endif
    data[t] = cells[t ^ 16]; // here
}

int main() {
    on_device<int> data(32, iota);
    swap_halves<<<1, 32>>>(data);
    return finish(data.is([](int k) { return k ^ 16; }));
}
