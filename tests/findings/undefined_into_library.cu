// expect: uninitialized
// The only arithmetic on the value is inside sqrtf.
#include "case.cuh"

__global__ void roots(const float *in, float *out) {
    out[threadIdx.x] = sqrtf(in[threadIdx.x]); // here
}

int main() {
    on_device<float> source(64, one), in(64), out(64);
#ifdef FIXED
    cudaMemcpy(in, source, 256, cudaMemcpyDeviceToDevice);
#else
    cudaMemcpy(in, source, 252, cudaMemcpyDeviceToDevice);
#endif
    roots<<<1, 64>>>(in, out);
    return finish(out.is(one));
}
