// expect: out-of-bounds
// One store overshoots a large managed array by a whole array, with more of them around it.
#include "case.cuh"

__global__ void mark(float *planes, int plane, int n) {
    planes[plane * n + n / 2] = 1; // here
}

int main() {
    const int n = 1 << 20;
    float *before, *planes, *after;
    cudaMallocManaged(&before, 8 * n), cudaMallocManaged(&planes, 8 * n),
        cudaMallocManaged(&after, 8 * n);
#ifdef FIXED
    mark<<<1, 1>>>(planes, 1, n);
#else
    mark<<<1, 1>>>(planes, 3, n);
#endif
    cudaDeviceSynchronize();
    bool is_right = planes[n + n / 2] == 1;
    cudaFree(before), cudaFree(planes), cudaFree(after);
    return finish(is_right);
}
