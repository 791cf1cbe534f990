// expect: race
// arch: 90a
// One warpgroup waits for its own product and refills B, which the other may still be reading.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void product(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    FILL(b, b_elements, 2);
    publish_factors();
    float d[4] = {};
    WGMMA_FENCE();
    WGMMA(d, describe(a), describe(b)); // here
    WGMMA_COMMIT();
    WGMMA_WAIT(0, d);
#ifdef FIXED
    __syncthreads();
#endif
    FILL(b, b_elements, 3); // here
    out[threadIdx.x] = SUM_OF(d);
}

int main() {
    on_device<float> out(256);
    product<<<1, 256>>>(out);
    return finish(out.is([](int) { return 64; }));
}
