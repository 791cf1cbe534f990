// expect: race
// arch: 90a
// The loop keeps one product in flight, and nothing waits for the last.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void product(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    FILL(b, b_elements, 2);
    publish_factors();
    float d[4] = {};
#pragma unroll 1
    for (int k = 0; k < 3; k++) {
        WGMMA_FENCE();
        WGMMA(d, describe(a), describe(b)); // here
        WGMMA_COMMIT();
        WGMMA_WAIT(1, d);
    }
#ifdef FIXED
    WGMMA_WAIT(0, d);
#endif
    out[threadIdx.x] = SUM_OF(d); // here
}

int main() {
    on_device<float> out(128);
    product<<<1, 128>>>(out);
    return finish(out.is([](int) { return 192; }));
}
