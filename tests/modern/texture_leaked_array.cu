// expect: leak warning
// An array is never freed.
#include "../findings/case.cuh"

__global__ void nothing() {}

int main() {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar4>();
    cudaArray_t array;
    const cudaError_t error = cudaMallocArray(&array, &format, 8, 8); // here
    nothing<<<1, 1>>>();
#ifdef FIXED
    cudaFreeArray(array);
#endif
    return finish(error == cudaSuccess);
}
