// expect: misaligned
// Padding of four halves leaves every second row off a 16-byte boundary.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int pitch = 16;
#else
constexpr int pitch = 12;
#endif

__global__ void load_pairs(int *out) {
    __shared__ __align__(16) short tile[8][pitch];
    for (int k = threadIdx.x; k < 64; k += 32)
        tile[k / 8][k % 8] = k;
    __syncwarp();
    unsigned pair;
    unsigned row = SHARED_ADDRESS(tile[threadIdx.x % 8]);
    // clang-format off
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(pair) : "r"(row) : "memory"); // here
    // clang-format on
    out[threadIdx.x] = pair >> 16;
}

int main() {
    on_device<int> out(32);
    load_pairs<<<1, 32>>>(out);
    return finish(out.is([](int k) { return 2 * k + 1; }));
}
