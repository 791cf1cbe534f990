// expect: misaligned
// arch: 80
// An mbarrier is put straight after 33 ints of dynamic shared memory.
#include "../findings/case.cuh"
#include "ptx.cuh"

#ifdef FIXED
constexpr int offset = 34;
#else
constexpr int offset = 33;
#endif

__global__ void prepare(int *out) {
    extern __shared__ __align__(16) int storage[];
    MBARRIER_INIT(storage + offset, 1); // here
    *out = 1;
}

int main() {
    on_device<int> out(1);
    prepare<<<1, 1, 256>>>(out);
    return finish(out.is(one));
}
