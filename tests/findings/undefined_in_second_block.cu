// expect: uninitialized
// The filter is loaded by global index, so only the first block has it.
#include "case.cuh"

__global__ void correlate(const float *in, const float *filter, float *out) {
    __shared__ float taps[4];
#ifdef FIXED
    if (threadIdx.x < 4)
#else
    if (global_index() < 4)
#endif
        taps[threadIdx.x] = filter[threadIdx.x];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 4; k++)
        sum += in[global_index() + k] * taps[k]; // here
    out[global_index()] = sum;
}

int main() {
    on_device<float> in(20, one), filter(4, iota), out(16);
    correlate<<<2, 8>>>(in, filter, out);
    return finish(out.is([](int) { return 6; }));
}
