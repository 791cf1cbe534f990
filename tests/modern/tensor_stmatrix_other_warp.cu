// expect: race
// arch: 90
// Each warp reads the matrix that the other has stored, with no barrier between.
#include "../findings/case.cuh"
#include "ptx.cuh"

__global__ void swap_matrices(int *out) {
    __shared__ __align__(16) int tiles[2][32];
    int warp = threadIdx.x / 32;
    unsigned row = SHARED_ADDRESS(&tiles[warp][threadIdx.x % 8 * 4]);
    // clang-format off
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(row), "r"(threadIdx.x) : "memory"); // here
    // clang-format on
#ifdef FIXED
    __syncthreads();
#endif
    out[threadIdx.x] = tiles[1 - warp][threadIdx.x % 32]; // here
}

int main() {
    on_device<int> out(64);
    swap_matrices<<<1, 64>>>(out);
    return finish(out.is([](int k) { return k ^ 32; }));
}
