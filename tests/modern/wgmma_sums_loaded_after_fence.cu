// expect: race
// arch: 90a
// The sums get their first values after the only wgmma.fence.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void product(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    FILL(b, b_elements, 2);
    publish_factors();
    float d[4];
    WGMMA_FENCE();
    for (int k = 0; k < 4; k++)
        d[k] = b[k];
#ifdef FIXED
    WGMMA_FENCE();
#endif
    WGMMA(d, describe(a), describe(b)); // here
    WGMMA_COMMIT();
    WGMMA_WAIT(0, d);
    out[threadIdx.x] = SUM_OF(d);
}

int main() {
    on_device<float> out(128);
    product<<<1, 128>>>(out);
    return finish(out.is([](int) { return 72; }));
}
