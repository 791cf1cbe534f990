// expect: barrier
// Lanes past the end return before a shuffle reduction. Ignoring what they send is fine.
#include "case.cuh"

__global__ void sum(const int *in, int *out, int n) {
    int lane = threadIdx.x;
    if (lane >= n)
        return;
    int total = in[lane];
    for (int gap = 16; gap; gap /= 2) {
        int other = __shfl_down_sync(0xffffffff, total, gap); // here
#ifdef FIXED
        if (lane + gap < n)
#endif
            total += other;
    }
    if (lane == 0)
        *out = total;
}

int main() {
    on_device<int> in(21, one), out(1);
    sum<<<1, 32>>>(in, out, 21);
    return finish(out.at(0) == 21);
}
