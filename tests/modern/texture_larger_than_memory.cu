// expect: out-of-bounds
// A texture over linear memory is said to be longer than its allocation.
#include "../findings/case.cuh"
#include "texture.cuh"

__global__ void shift(float *out, cudaTextureObject_t in) {
    out[threadIdx.x] = tex1Dfetch<float>(in, threadIdx.x + 1); // here
}

int main() {
    on_device<float> data(64, iota), out(64);
#ifdef FIXED
    texture_object in(linear_floats(data, 64));
#else
    texture_object in(linear_floats(data, 64 * sizeof(float)));
#endif
    shift<<<1, 64>>>(out, in);
    return finish(out.is([](int k) { return (k + 1) % 64; }));
}
