// expect: race
// arch: 80
// Seven warps read the value, but the writer waits for only six of them.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int left_out = -1, arrivals = 7 * 32;
#else
constexpr int left_out = 4, arrivals = 6 * 32;
#endif

__global__ void broadcast(const int *in, int *out) {
    __shared__ int value;
    __shared__ mbarrier empty;
    int t = threadIdx.x;
    if (t == 0)
        value = in[5];
    if (t == 0)
        MBARRIER_INIT(&empty, arrivals);
    __syncthreads();
    if (t < 7 * 32) {
        out[t] = value; // here
        if (t / 32 != left_out)
            MBARRIER_ARRIVE(&empty);
    } else if (t == 7 * 32) {
        MBARRIER_WAIT(&empty, 0);
        value = 0; // here
    }
}

int main() {
    on_device<int> in(64, iota), out(224, zero);
    broadcast<<<1, 256>>>(in, out);
    return finish(out.is([](int k) { return 5; }));
}
