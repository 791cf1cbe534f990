// expect: misaligned
// A surface's x counts bytes, and this one counts texels.
#include "../findings/case.cuh"
#include "texture.cuh"

__global__ void clear(cudaSurfaceObject_t out) {
#ifdef FIXED
    surf2Dwrite(0.0f, out, threadIdx.x * sizeof(float), threadIdx.y);
#else
    surf2Dwrite(0.0f, out, threadIdx.x, threadIdx.y); // here
#endif
}

int main() {
    image picture;
    surface_object out(picture);
    clear<<<1, image_block>>>(out);
    return finish(picture.is(zero));
}
