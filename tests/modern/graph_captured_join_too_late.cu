// expect: race
// The capture joins its side stream only after the kernel that needs that stream's fill.
#include "graph.cuh"

__global__ void set_ones(int *x) {
    x[threadIdx.x] = 1; // here
}

int main() {
    on_device<int> x(32, zero);
    test_graph t;
    t.begin_capture();
    t.order(t.stream, t.side);
    cudaMemsetAsync(x, 0, 32 * sizeof(int), t.side); // here
#ifdef FIXED
    t.order(t.side, t.stream);
#endif
    set_ones<<<1, 32, 0, t.stream>>>(x);
    t.order(t.side, t.stream);
    t.end_capture();
    t.run(2);
    return finish(x.is(one));
}
