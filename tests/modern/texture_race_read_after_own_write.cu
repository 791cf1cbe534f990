// expect: race
// A barrier does not bring the texture cache up to date with the launch's own writes.
#include "../findings/case.cuh"
#include "texture.cuh"

__global__ void reverse(float *out, float *scratch, cudaTextureObject_t of_scratch) {
    scratch[threadIdx.x] = threadIdx.x; // here
    __syncthreads();
#ifdef FIXED
    out[threadIdx.x] = scratch[63 - threadIdx.x];
#else
    out[threadIdx.x] = tex1Dfetch<float>(of_scratch, 63 - threadIdx.x); // here
#endif
}

int main() {
    on_device<float> out(64), scratch(64, zero);
    texture_object of_scratch(linear_floats(scratch, 64));
    reverse<<<1, 64>>>(out, scratch, of_scratch);
    return finish(out.is([](int k) { return 63 - k; }));
}
