// expect: race
// arch: 90a
// The next part of A is loaded into registers that the product in flight still uses.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void product(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    FILL(b, b_elements, 2);
    publish_factors();
    float d[4] = {};
    unsigned part[4];
#pragma unroll 1
    for (int step = 0; step < 2; step++) {
        for (int k = 0; k < 4; k++)
            part[k] = ((unsigned *)a)[step * 4 + k];
        WGMMA_FENCE();
        WGMMA_FROM_REGISTERS(d, part, describe(b)); // here
        WGMMA_COMMIT();
#ifdef FIXED
        WGMMA_WAIT(0, d);
#endif
    }
    WGMMA_WAIT(0, d);
    out[threadIdx.x] = SUM_OF(d);
}

int main() {
    on_device<float> out(128);
    product<<<1, 128>>>(out);
    return finish(out.is([](int) { return 128; }));
}
