// expect: out-of-bounds
// arch: 80
// The last 16 bytes are copied whole, though the input ends within them.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr bool is_clipped = true;
#else
constexpr bool is_clipped = false;
#endif

constexpr int n = 126;

__global__ void sum_fours(const int *in, int *out) {
    __shared__ __align__(16) int tile[128];
    const int first = 4 * threadIdx.x;
    const int count = is_clipped ? min(4, n - first) : 4;
    CP_ASYNC_ZFILL(&tile[first], in + first, 16, count * sizeof(int)); // here
    CP_ASYNC_WAIT_ALL();
    out[threadIdx.x] = tile[first] + tile[first + 1] + tile[first + 2] + tile[first + 3];
}

int main() {
    on_device<int> in(n, one);
    on_device<int> out(32);
    sum_fours<<<1, 32>>>(in, out);
    return finish(out.is([](int k) { return k < 31 ? 4 : 2; }));
}
