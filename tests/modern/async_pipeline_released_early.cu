// expect: race
// arch: 80
// A stage of a cuda::pipeline is released before it is read.
#include "../findings/case.cuh"
#include "ptx.cuh"

#include <cooperative_groups.h>
#include <cuda/pipeline>

__global__ void sum(const int *in, int *out) {
    __shared__ int ring[2][64];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cooperative_groups::this_thread_block();
    auto pipe = cuda::make_pipeline(block, &state);
    int t = threadIdx.x, total = 0;
    for (int k = 0, next = 0; k < 6; k++) {
        for (; next < 6 && next < k + 2; next++) {
            pipe.producer_acquire();
            cuda::memcpy_async(&ring[next % 2][t], in + next * 64 + t, sizeof(int), pipe); // here
            pipe.producer_commit();
        }
        pipe.consumer_wait();
#ifndef FIXED
        pipe.consumer_release();
#endif
        total += ring[k % 2][63 - t]; // here
#ifdef FIXED
        pipe.consumer_release();
#endif
    }
    out[t] = total;
}

int main() {
    on_device<int> in(384, iota), out(64, zero);
    sum<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 6 * (63 - k) + 15 * 64; }));
}
