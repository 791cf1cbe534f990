// expect: race
// arch: 90a
// Accumulators that are in flight reach their use through a call.
#include "../findings/case.cuh"
#include "hopper.cuh"

#ifdef FIXED
constexpr int kept = 0;
#else
constexpr int kept = 1;
#endif

__device__ __noinline__ float total_of(float w, float x, float y, float z) {
    return w + x + y + z; // here
}

__global__ void multiply(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    FILL(b, b_elements, 1);
    publish_factors();
    float d[4] = {};
    WGMMA_FENCE();
    WGMMA(d, describe(a), describe(b)); // here
    WGMMA_COMMIT();
    WGMMA_WAIT(kept, d);
    out[threadIdx.x] = total_of(d[0], d[1], d[2], d[3]);
    WGMMA_WAIT(0, d);
}

int main() {
    on_device<float> out(128);
    multiply<<<1, 128>>>(out);
    return finish(out.is([](int) { return 32; }));
}
