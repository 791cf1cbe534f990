// expect: uninitialized
// An unset field travels through a kernel's copy, a device copy, shared memory and a call. So does
// the padding, which is harmless.
#include "case.cuh"

struct particle {
    char kind;
    float mass;
    double charge;
};

__global__ void create(particle *all) {
    particle *p = all + threadIdx.x;
    p->kind = 1, p->charge = 2;
#ifdef FIXED
    p->mass = 3;
#endif
}

__global__ void reverse(const particle *from, particle *to) {
    to[31 - threadIdx.x] = from[threadIdx.x]; // here
}

__device__ __noinline__ float weight(particle p) {
    return p.kind * p.mass; // here
}

__global__ void weigh(const particle *all, float *out) {
    __shared__ particle staged[32];
    staged[threadIdx.x] = all[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = weight(staged[31 - threadIdx.x]);
}

int main() {
    on_device<particle> a(32), b(32), c(32);
    on_device<float> out(32);
    create<<<1, 32>>>(a);
    reverse<<<1, 32>>>(a, b);
    cudaMemcpy(c, b, 32 * sizeof(particle), cudaMemcpyDeviceToDevice);
    weigh<<<1, 32>>>(c, out);
    return finish(out.at(9) == 3);
}
