// expect: out-of-bounds
// arch: 90a
// The descriptor of A has the stride of a tile with longer rows.
#include "../findings/case.cuh"
#include "hopper.cuh"

#ifdef FIXED
constexpr int stride = 256;
#else
constexpr int stride = 512;
#endif

__global__ void product(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    FILL(b, b_elements, 2);
    publish_factors();
    float d[4] = {};
    WGMMA_FENCE();
    WGMMA(d, describe(a, stride), describe(b)); // here
    WGMMA_COMMIT();
    WGMMA_WAIT(0, d);
    out[threadIdx.x] = SUM_OF(d);
}

int main() {
    on_device<float> out(128);
    product<<<1, 128>>>(out);
    return finish(out.is([](int) { return 64; }));
}
