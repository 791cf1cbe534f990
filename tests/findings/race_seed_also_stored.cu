// expect: race
// The load that seeds a float maximum is also written out, which a seed may not be.
#include "case.cuh"

__global__ void raise_to(float *best, const float *in, float *before) {
    float value = in[global_index()];
    int seen = __float_as_int(*best), assumed; // here
#ifndef FIXED
    before[global_index()] = __int_as_float(seen);
#endif
    do {
        assumed = seen;
        if (__int_as_float(assumed) >= value)
            break;
        seen = atomicCAS((int *)best, assumed, __float_as_int(value)); // here
    } while (seen != assumed);
}

int main() {
    on_device<float> in(192, iota), best(1, zero), before(192);
    raise_to<<<3, 64>>>(best, in, before);
    return finish(best.at(0) == 191);
}
