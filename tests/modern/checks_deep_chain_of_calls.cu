// expect: out-of-bounds
// The access is many calls away from the kernel, whose own line the finding must still cite.
#include "../findings/case.cuh"

#ifdef FIXED
constexpr int shift = 0;
#else
constexpr int shift = 1;
#endif

__device__ void set(int *element) {
    *element = 1; // here
}
__device__ void set_in_atom(int *element) {
    set(element);
}
__device__ void set_in_fragment(int *element) {
    set_in_atom(element);
}
__device__ void set_in_tile(int *element) {
    set_in_fragment(element);
}

__global__ void fill(int *out) {
    set_in_tile(out + threadIdx.x + shift); // here
}

int main() {
    on_device<int> out(32);
    fill<<<1, 32>>>(out);
    return finish(out.is(one));
}
