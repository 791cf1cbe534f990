// expect: deadlock
// arch: 90a
// The consumer asks for more registers than the producer gives up.
#include "../findings/case.cuh"
#include "hopper.cuh"

#ifdef FIXED
constexpr int wanted = 216;
#else
constexpr int wanted = 232;
#endif

__global__ void __launch_bounds__(256, 2) product(float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    FILL(a, a_elements, 1);
    FILL(b, b_elements, 2);
    publish_factors();
    if (threadIdx.x < 128) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        out[threadIdx.x] = 64;
        return;
    }
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(wanted)); // here
    float d[4] = {};
    WGMMA_FENCE();
    WGMMA(d, describe(a), describe(b));
    WGMMA_COMMIT();
    WGMMA_WAIT(0, d);
    out[threadIdx.x] = SUM_OF(d);
}

int main() {
    on_device<float> out(256);
    product<<<1, 256>>>(out);
    return finish(out.is([](int) { return 64; }));
}
