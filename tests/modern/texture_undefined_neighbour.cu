// expect: uninitialized
// Only half of the rows are filled, and a linear filter reaches into the next one.
#include "../findings/case.cuh"
#include "texture.cuh"

__global__ void read_half(float *out, cudaTextureObject_t in) {
#ifdef FIXED
    const float y = threadIdx.y + 0.5f;
#else
    const float y = threadIdx.y + 1.0f;
#endif
    out[threadIdx.y * image::side + threadIdx.x] = tex2D<float>(in, threadIdx.x + 0.5f, y); // here
}

int main() {
    image picture(false);
    texture_object in(picture, cudaFilterModeLinear);
    on_device<float> half(image::texels / 2, iota), out(image::texels / 2);
    cudaMemcpy2DToArray(picture.array, 0, 0, half, image::pitch, image::pitch, image::side / 2,
                        cudaMemcpyDeviceToDevice);
    read_half<<<1, dim3(image::side, image::side / 2)>>>(out, in);
    return finish(out.is(iota));
}
