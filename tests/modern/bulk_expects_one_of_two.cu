// expect: race
// arch: 90
// help: must count the bytes of every copy
// The mbarrier expects the bytes of one copy, and two signal it.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void add(const int *in, int *out) {
    __shared__ __align__(16) int a[64], b[64];
    __shared__ mbarrier full;
    int t = threadIdx.x;
    if (t == 0)
        MBARRIER_INIT(&full, 1);
    __syncthreads();
    if (t == 0) {
#ifdef FIXED
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof a + sizeof b);
#else
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof a);
#endif
        BULK_LOAD(a, in, sizeof a, &full);
        BULK_LOAD(b, in + 64, sizeof b, &full); // here
    }
    __syncthreads();
    MBARRIER_WAIT(&full, 0);
    out[t] = b[t]; // here
    __syncthreads();
#ifndef FIXED
    if (t == 0)
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof b);
    MBARRIER_WAIT(&full, 1);
#endif
}

int main() {
    on_device<int> in(128, iota), out(64, zero);
    add<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 64 + k; }));
}
