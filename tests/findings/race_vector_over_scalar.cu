// expect: race
// A 16-byte read overlaps one byte that another block writes.
#include "case.cuh"

__global__ void sample(uint4 *quads, unsigned *out) {
    if (blockIdx.x == 0) {
        uint4 q = quads[0]; // here
        *out = q.x + q.y + q.z + q.w;
        return;
    }
#ifdef FIXED
    ((char *)quads)[16] = 1;
#else
    ((char *)quads)[15] = 1; // here
#endif
}

int main() {
    on_device<uint4> quads(2, [](int) { return uint4{1, 2, 3, 4}; });
    on_device<unsigned> out(1);
    sample<<<2, 1>>>(quads, out);
    return finish(out.at(0) == 10);
}
