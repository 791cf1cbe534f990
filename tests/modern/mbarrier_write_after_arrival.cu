// expect: race
// arch: 80
// help: must arrive after its access
// An arrival releases only what came before it.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void reverse(const int *in, int *out) {
    __shared__ int tile[64];
    __shared__ mbarrier ready;
    int t = threadIdx.x;
    unsigned long long token;
    if (t == 0)
        MBARRIER_INIT(&ready, 64);
    __syncthreads();
#ifdef FIXED
    tile[t] = in[t];
    MBARRIER_ARRIVE_TOKEN(token, &ready);
#else
    MBARRIER_ARRIVE_TOKEN(token, &ready);
    tile[t] = in[t]; // here
#endif
    MBARRIER_WAIT_TOKEN(&ready, token);
    out[t] = tile[63 - t]; // here
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    reverse<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 63 - k; }));
}
