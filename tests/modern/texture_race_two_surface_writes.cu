// expect: race
// Both blocks write the same rows, since the row leaves out the block's index.
#include "../findings/case.cuh"
#include "texture.cuh"

__global__ void number(cudaSurfaceObject_t out) {
    const int y = blockIdx.x * blockDim.y + threadIdx.y;
#ifdef FIXED
    const int row = y;
#else
    const int row = threadIdx.y;
#endif
    surf2Dwrite(float(y * image::side + threadIdx.x), out, threadIdx.x * 4, row); // here
}

int main() {
    image picture(false);
    surface_object out(picture);
    number<<<2, dim3(image::side, image::side / 2)>>>(out);
    cudaDeviceSynchronize();
#ifdef FIXED
    return finish(picture.is(iota));
#else
    return finish(false);
#endif
}
