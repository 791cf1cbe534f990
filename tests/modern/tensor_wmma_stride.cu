// expect: misaligned
// The usual padding of one element breaks the rule that a stride is a multiple of 16 bytes.
#include "../findings/case.cuh"

#include <mma.h>

#ifdef FIXED
constexpr int pitch = 20;
#else
constexpr int pitch = 17;
#endif

__global__ void transpose(float *out, const float *in) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) float tile[16][pitch];
    fragment<accumulator, 16, 16, 16, float> held;
    for (int k = threadIdx.x; k < 256; k += 32)
        tile[k / 16][k % 16] = in[k];
    __syncwarp();
    load_matrix_sync(held, tile[0], pitch, mem_row_major); // here
    store_matrix_sync(out, held, 16, mem_col_major);
}

int main() {
    on_device<float> in(256, iota), out(256);
    transpose<<<1, 32>>>(out, in);
    return finish(out.is([](int k) { return k % 16 * 16 + k / 16; }));
}
