// expect: race
// A surface is transposed in place, so a thread reads what another writes.
#include "../findings/case.cuh"
#include "texture.cuh"

__global__ void transpose(cudaSurfaceObject_t out, cudaSurfaceObject_t in) {
    const float value = surf2Dread<float>(in, threadIdx.y * 4, threadIdx.x); // here
    surf2Dwrite(value, out, threadIdx.x * 4, threadIdx.y);                   // here
}

int main() {
    image first, second;
    surface_object out(first);
#ifdef FIXED
    surface_object in(second);
#else
    surface_object in(first);
#endif
    transpose<<<1, image_block>>>(out, in);
    return finish(first.is([](int k) { return k % image::side * image::side + k / image::side; }));
}
