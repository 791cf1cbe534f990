// expect: uninitialized
// arch: 90a
// Only half of B is set.
#include "../findings/case.cuh"
#include "hopper.cuh"

#ifdef FIXED
constexpr int filled = b_elements;
#else
constexpr int filled = b_elements / 2;
#endif

__global__ void product(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    FILL(b, filled, 2);
    publish_factors();
    float d[4] = {};
    WGMMA_FENCE();
    WGMMA(d, describe(a), describe(b));
    WGMMA_COMMIT();
    WGMMA_WAIT(0, d);
    out[threadIdx.x] = SUM_OF(d); // here
}

int main() {
    on_device<float> out(128);
    product<<<1, 128>>>(out);
    return finish(out.is([](int) { return 64; }));
}
