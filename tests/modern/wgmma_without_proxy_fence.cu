// expect: race
// arch: 90a
// Ordinary stores fill B, and no fence shows them to the product.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void product(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    publish_factors();
    FILL(b, b_elements, 2); // here
#ifdef FIXED
    FENCE_PROXY_ASYNC();
#endif
    __syncthreads();
    float d[4] = {};
    WGMMA_FENCE();
    WGMMA(d, describe(a), describe(b)); // here
    WGMMA_COMMIT();
    WGMMA_WAIT(0, d);
    out[threadIdx.x] = SUM_OF(d);
}

int main() {
    on_device<float> out(128);
    product<<<1, 128>>>(out);
    return finish(out.is([](int) { return 64; }));
}
