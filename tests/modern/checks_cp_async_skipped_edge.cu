// expect: uninitialized
// arch: 80
// Past the edge the copy is skipped, where it should fill with zeros.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr bool fills = true;
#else
constexpr bool fills = false;
#endif

__global__ void stage(const int *in, int *out) {
    __shared__ int tile[32];
    const bool is_inside = threadIdx.x < 24;
    if (is_inside || fills)
        CP_ASYNC_ZFILL(&tile[threadIdx.x], in + threadIdx.x % 24, 4, is_inside ? 4 : 0);
    CP_ASYNC_WAIT_ALL();
    out[threadIdx.x] = tile[threadIdx.x] + 1; // here
}

int main() {
    on_device<int> in(24, zero);
    on_device<int> out(32);
    stage<<<1, 32>>>(in, out);
    return finish(out.is(one));
}
