// expect: barrier
// The mask names the lower half, but the whole warp calls. Lanes whose sums are dropped may read
// anything.
#include "case.cuh"

__global__ void sum(const int *in, int *out) {
    int total = in[threadIdx.x];
#ifdef FIXED
    if (threadIdx.x < 16)
#endif
        for (int gap = 8; gap; gap /= 2)
            total += __shfl_down_sync(0xffff, total, gap); // here
    if (threadIdx.x == 0)
        *out = total;
}

int main() {
    on_device<int> in(32, one), out(1);
    sum<<<1, 32>>>(in, out);
    return finish(out.at(0) == 16);
}
