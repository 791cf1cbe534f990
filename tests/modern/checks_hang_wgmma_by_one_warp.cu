// expect: barrier
// arch: 90a
// A wgmma is left to one warp, as an mma could be.
#include "../findings/case.cuh"
#include "hopper.cuh"

#ifdef FIXED
constexpr int issuing = 128;
#else
constexpr int issuing = 32;
#endif

__global__ void multiply(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    FILL(b, b_elements, 1);
    publish_factors();
    float d[4] = {};
    if (threadIdx.x < issuing) {
        WGMMA_FENCE(); // here
        WGMMA(d, describe(a), describe(b));
        WGMMA_COMMIT();
        WGMMA_WAIT(0, d);
    }
    out[threadIdx.x] = SUM_OF(d);
}

int main() {
    on_device<float> out(128);
    multiply<<<1, 128>>>(out);
    return finish(out.is([](int) { return 32; }));
}
