// expect: misaligned
// Doubles are carved out of dynamic shared memory after an odd number of floats.
#include "case.cuh"

__global__ void widen(double *out, int n) {
    extern __shared__ __align__(8) float narrow[];
#ifdef FIXED
    double *wide = (double *)(narrow + n + n % 2);
#else
    double *wide = (double *)(narrow + n);
#endif
    narrow[threadIdx.x] = threadIdx.x;
    __syncthreads();
    double *own = wide + threadIdx.x;
    *own = narrow[n - 1 - threadIdx.x], out[threadIdx.x] = *(volatile double *)own; // here
}

int main() {
    on_device<double> out(33);
    widen<<<1, 33, 34 * 12>>>(out, 33);
    return finish(out.is([](int k) { return 32 - k; }));
}
