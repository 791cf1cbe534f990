// expect: clean
// arch: 90a
// One set of accumulators is read while the product of the other is in flight.
#include "../findings/case.cuh"
#include "hopper.cuh"

__device__ float total_of(float w, float x, float y, float z) {
    return w + x + y + z;
}

__global__ void multiply(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    FILL(b, b_elements, 1);
    publish_factors();
    float d[4] = {};
    float e[4] = {};
    float total = 0;
    for (int round = 0; round < 2; round++) {
        WGMMA_FENCE();
        WGMMA(d, describe(a), describe(b));
        WGMMA_COMMIT();
        WGMMA(e, describe(a), describe(b));
        WGMMA_COMMIT();
        WGMMA_WAIT(1, d);
        total += total_of(d[0], d[1], d[2], d[3]);
        WGMMA_WAIT(0, e);
        total += SUM_OF(e);
    }
    out[threadIdx.x] = total / 6;
}

int main() {
    on_device<float> out(128);
    multiply<<<1, 128>>>(out);
    return finish(out.is([](int) { return 32; }));
}
