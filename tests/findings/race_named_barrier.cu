// expect: race
// A producer warp arrives at its barrier before it has written.
#include "case.cuh"

__global__ void pipeline(int *out) {
    __shared__ int box[32];
    int lane = threadIdx.x % 32;
    if (threadIdx.x < 32) {
#ifdef FIXED
        box[lane] = lane;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
#else
        asm volatile("bar.arrive 1, 64;" ::: "memory");
        box[lane] = lane; // here
#endif
    } else if (threadIdx.x < 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[lane] = box[31 - lane]; // here
    }
}

int main() {
    on_device<int> out(32);
    pipeline<<<1, 96>>>(out);
    return finish(out.is([](int k) { return 31 - k; }));
}
