// expect: uninitialized
// Setting a bit field of new memory is fine, but setting bits of a mask that was never cleared is
// not.
#include "case.cuh"

struct flags {
    unsigned colour : 3, weight : 9;
};

__global__ void paint(flags *all, unsigned *masks) {
    int t = threadIdx.x;
    all[t].colour = t % 8;
    all[t].weight = t;
#ifdef FIXED
    masks[t] = 0;
#endif
    masks[t] |= 1u << all[t].colour; // here
}

int main() {
    on_device<flags> all(32);
    on_device<unsigned> masks(32);
    paint<<<1, 32>>>(all, masks);
    return finish(masks.is([](int k) { return 1 << k % 8; }));
}
