// expect: out-of-bounds
// A struct is copied to the device, but not what it points to.
#include "case.cuh"

struct column {
    int *values, size;
};

__global__ void total(const column *c, int *out) {
    if (threadIdx.x < c->size)
        atomicAdd(out, c->values[threadIdx.x]); // here
}

int main() {
    std::vector<int> on_host(20, 1);
    on_device<int> values(20, one), out(1, zero);
#ifdef FIXED
    on_device<column> c(1, [&](int) { return column{values, 20}; });
#else
    on_device<column> c(1, [&](int) { return column{on_host.data(), 20}; });
#endif
    total<<<1, 32>>>(c, out); // here
    return finish(out.at(0) == 20);
}
