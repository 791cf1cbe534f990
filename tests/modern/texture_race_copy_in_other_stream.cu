// expect: race
// An array is refilled in one stream while a kernel reads it in another.
#include "../findings/case.cuh"
#include "texture.cuh"

__global__ void read_all(float *out, cudaTextureObject_t in) {
    const float value = tex2D<float>(in, threadIdx.x + 0.5f, threadIdx.y + 0.5f); // here
    out[threadIdx.y * image::side + threadIdx.x] = value;
}

int main() {
    image picture;
    texture_object in(picture);
    on_device<float> out(image::texels), next(image::texels, zero);
    cudaStream_t work, upload;
    cudaStreamCreate(&work);
    cudaStreamCreate(&upload);
    read_all<<<1, image_block, 0, work>>>(out, in);
#ifdef FIXED
    cudaStreamSynchronize(work);
#endif
    const int row = image::pitch;
    const cudaMemcpyKind kind = cudaMemcpyDefault;
    cudaMemcpy2DToArrayAsync(picture.array, 0, 0, next, row, row, 4, kind, upload); // here
    return finish(out.is(iota));
}
