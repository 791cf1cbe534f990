// expect: use-after-free
// A surface object is destroyed before the launch that writes through it.
#include "../findings/case.cuh"
#include "texture.cuh"

__global__ void clear(cudaSurfaceObject_t out) {
    surf2Dwrite(0.0f, out, threadIdx.x * 4, threadIdx.y); // here
}

int main() {
    image picture;
    surface_object out(picture);
    const cudaSurfaceObject_t handle = out;
#ifndef FIXED
    cudaDestroySurfaceObject(out); // here
    out.handle = 0;
#endif
    clear<<<1, image_block>>>(handle);
    return finish(picture.is(zero));
}
