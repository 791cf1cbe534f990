// expect: clean
// arch: 90a
// A ring of one stage, which a single consumer thread hands back after its own wait, as in
// CUTLASS. The producer is a warp of its own.
#include "../findings/case.cuh"
#include "hopper.cuh"

__global__ void product(MAP_PARAMETER map, float *out) {
    __shared__ __align__(128) float a[a_elements], b[b_elements];
    __shared__ mbarrier full, empty;
    set_up(&full);
    set_up(&empty);
    FILL(b, b_elements, 2);
    publish_factors();
    float d[4] = {};
    for (int step = 0; step < 3 && threadIdx.x == 128; step++) {
        MBARRIER_WAIT(&empty, step % 2 ^ 1);
        MBARRIER_ARRIVE_EXPECT_TX(&full, sizeof a);
        TENSOR_LOAD(a, &map, 0, 8 * step, &full);
    }
    if (threadIdx.x >= 128)
        return;
    for (int step = 0; step < 3; step++) {
        MBARRIER_WAIT(&full, step % 2);
        WGMMA_FENCE();
        WGMMA(d, describe(a), describe(b));
        WGMMA_COMMIT();
        WGMMA_WAIT(0, d);
        if (threadIdx.x == 0)
            MBARRIER_ARRIVE(&empty);
    }
    out[threadIdx.x] = SUM_OF(d);
}

int main() {
    on_device<float> in(3 * a_elements, [](int k) { return k / a_elements + 1; }), out(128);
    product<<<1, 160>>>(map_of(in, 64, 24, 64, 8), out);
    return finish(out.is([](int) { return 384; }));
}
