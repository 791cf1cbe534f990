// expect: clean
// Each launch reads one array and writes the other. The last updates a surface in place.
#include "../findings/case.cuh"
#include "texture.cuh"

__global__ void add_one(cudaSurfaceObject_t out, cudaTextureObject_t in) {
    const float value = tex2D<float>(in, threadIdx.x + 0.5f, threadIdx.y + 0.5f);
    surf2Dwrite(value + 1, out, threadIdx.x * 4, threadIdx.y);
}

__global__ void twice(cudaSurfaceObject_t both) {
    const float value = surf2Dread<float>(both, threadIdx.x * 4, threadIdx.y);
    surf2Dwrite(2 * value, both, threadIdx.x * 4, threadIdx.y);
}

int main() {
    image first, second(false);
    texture_object in_first(first, cudaFilterModeLinear), in_second(second);
    surface_object out_first(first), out_second(second);
    add_one<<<1, image_block>>>(out_second, in_first);
    add_one<<<1, image_block>>>(out_first, in_second);
    twice<<<1, image_block>>>(out_first);
    return finish(first.is([](int k) { return 2 * (k + 2); }));
}
