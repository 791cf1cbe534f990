// expect: out-of-bounds
// A search's stack overflows into the local array beside it.
#include "case.cuh"

__global__ void descend(const int *depth, int *out) {
#ifdef FIXED
    int stack[24] = {};
#else
    int stack[8] = {};
#endif
    int counts[100], t = threadIdx.x;
    for (int k = 0; k < 100; k++)
        counts[k] = k * depth[t];
    stack[depth[t]] = t; // here
    out[t] = counts[depth[t]] + stack[depth[31 - t] / 4];
}

int main() {
    on_device<int> depth(32, [](int k) { return k == 5 ? 20 : 0; }), out(32);
    descend<<<1, 32>>>(depth, out);
    return finish(out.at(4) == 4);
}
