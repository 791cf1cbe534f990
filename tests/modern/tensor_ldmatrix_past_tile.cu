// expect: out-of-bounds
// The tile has two matrices side by side, but the lanes' addresses are for one above the other.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void add_columns(int *out) {
    __shared__ __align__(16) short tile[8][16];
    for (int k = threadIdx.x; k < 128; k += 32)
        tile[k / 16][k % 16] = k;
    __syncwarp();
#ifdef FIXED
    unsigned row = SHARED_ADDRESS(&tile[threadIdx.x % 8][threadIdx.x / 8 % 2 * 8]);
#else
    unsigned row = SHARED_ADDRESS(tile[threadIdx.x % 16]);
#endif
    unsigned left, right;
    // clang-format off
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];" : "=r"(left), "=r"(right) : "r"(row) : "memory"); // here
    // clang-format on
    out[threadIdx.x] = (left + right) & 0xFFFF;
}

int main() {
    on_device<int> out(32);
    add_columns<<<1, 32>>>(out);
    return finish(out.is([](int k) { return 2 * (k % 4 * 32 + k / 4) + 8; }));
}
