// expect: out-of-bounds
// arch: 90
// A block reads one element past the array of the next.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int shift = 0;
#else
constexpr int shift = 1;
#endif

__global__ void __cluster_dims__(2) exchange(int *out) {
    __shared__ int own[32];
    own[threadIdx.x] = 1;
    CLUSTER_SYNC();
    int got;
    const unsigned from = address_in_rank(&own[threadIdx.x + shift], 1 - cluster_rank());
    asm volatile("ld.shared::cluster.b32 %0, [%1];" : "=r"(got) : "r"(from) : "memory"); // here
    CLUSTER_SYNC();
    out[global_index()] = got;
}

int main() {
    on_device<int> out(64);
    exchange<<<2, 32>>>(out);
    return finish(out.is(one));
}
