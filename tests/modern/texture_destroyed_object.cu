// expect: use-after-free
// A copy of a handle is used after its object has been destroyed.
#include "../findings/case.cuh"
#include "texture.cuh"

__global__ void read_all(float *out, cudaTextureObject_t in) {
    const float value = tex2D<float>(in, threadIdx.x + 0.5f, threadIdx.y + 0.5f); // here
    out[threadIdx.y * image::side + threadIdx.x] = value;
}

int main() {
    image picture;
    texture_object in(picture);
    on_device<float> out(image::texels);
    const cudaTextureObject_t handle = in;
#ifndef FIXED
    cudaDestroyTextureObject(in); // here
    in.handle = 0;
#endif
    read_all<<<1, image_block>>>(out, handle);
    return finish(out.is(iota));
}
