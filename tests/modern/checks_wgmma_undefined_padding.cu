// expect: clean
// arch: 90a
// Rows of A past the edge stay unwritten, and the first product ignores its accumulators.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void multiply(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements / 2, 1);
    FILL(b, b_elements, 1);
    publish_factors();
    float d[4];
    WGMMA_FENCE();
    asm volatile(WGMMA_OPCODE "%4, %5, 0, 1, 1;"
                 : ACCUMULATORS(d)
                 : "l"(describe(a)), "l"(describe(b))
                 : "memory");
    WGMMA_COMMIT();
    WGMMA_WAIT(0, d);
    const float total = SUM_OF(d);
    if (threadIdx.x < 64)
        out[threadIdx.x] = total;
}

int main() {
    on_device<float> out(64);
    multiply<<<1, 128>>>(out);
    return finish(out.is([](int) { return 32; }));
}
