// expect: race
// arch: 80
// help: Put cp.async.commit_group before the wait
// A wait covers only the groups that have been committed.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void copy(const int *in, int *out) {
    __shared__ int tile[64];
    int t = threadIdx.x;
    CP_ASYNC(&tile[t], in + t, 4); // here
#ifdef FIXED
    CP_ASYNC_COMMIT();
#endif
    CP_ASYNC_WAIT(0);
    out[t] = tile[t]; // here
}

int main() {
    on_device<int> in(64, iota), out(64, zero);
    copy<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return k; }));
}
